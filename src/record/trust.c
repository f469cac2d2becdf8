#include "record/trust.h"

bool trust_load(const State *state, const Strings *paths, TrustedKeys *trusted, Error *error)
{
    EACH (path, paths)
        if (!key_load_public(*path, APPEND(trusted), error))
            return false;
    return trusted->count || key_load_public(state->key_path, APPEND(trusted), error);
}
