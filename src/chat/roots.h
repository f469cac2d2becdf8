// The root certificates to trust, found once for all connections.
#pragma once

#include <curl/curl.h>

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    char *folder; // hashed, so that a connection reads only the root that it needs
    Buffer bundle;
} TrustedRoots;

// `extra_file` may be NULL.
bool trusted_roots_load(TrustedRoots *roots, const char *extra_file, Error *error);
void trusted_roots_apply(const TrustedRoots *roots, CURL *handle);
void trusted_roots_free(TrustedRoots *roots);
