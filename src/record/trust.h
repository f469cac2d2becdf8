// Whose records count.
#pragma once

#include "record/json.h"
#include "record/key.h"
#include "record/state.h"

// The keys in the named files or, if there are none, the user's own and those listed as trusted.
// Free `trusted->items` even if this fails.
bool trust_load(const State *state, const Strings *paths, TrustedKeys *trusted, Error *error);

// The listed keys, each with `key_id`, `status` ("retired" or "trusted"), `name`, `since` and
// `pem`.
json_t *trust_list(const State *state, Error *error);
// `name` may be NULL.
bool trust_add(const State *state, const PublicKey *key, const char *status, const char *name,
               Error *error);
bool trust_remove(const State *state, const Digest *id, Error *error);
