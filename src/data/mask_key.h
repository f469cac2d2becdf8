// The key that pseudonyms are made with.
#pragma once

#include "record/state.h"
#include "synth/pseudonym.h"

// From the file at `path`, or if that is NULL from the state folder's, which is made on first use.
bool mask_key_load(const State *state, const char *path, unsigned char key[PSEUDONYM_KEY_BYTES],
                   Error *error);
