// One file that holds a claim with its records and proofs.
#pragma once

#include "record/json.h"
#include "record/state.h"

// `result` is that of a claim that has just been sealed.
bool bundle_write(const State *state, const json_t *result, const char *path, Error *error);
// What `cloche verify` does with a plain file.
int bundle_verify_main(char **words);
