// Whose records count.
#pragma once

#include "record/key.h"
#include "record/state.h"

// The keys in the named files or, if there are none, the user's own and those listed as trusted.
// Free `trusted->items` even if this fails.
bool trust_load(const State *state, const Strings *paths, TrustedKeys *trusted, Error *error);
