#include "bundle/bundle.h"

bool bundle_write(const State *state, const json_t *result, const char *path, Error *error)
{
    (void)state, (void)result;
    return fail(error, "TODO %s", path);
}

int bundle_verify_main(char **words)
{
    return !words;
}
