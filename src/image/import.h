// The ways in which an image gets into the store. This process can reach the signing key, so of a
// source it reads only a cell's capped answers.
#pragma once

#include "image/shelf.h"

#define DEFAULT_IMAGE_BYTES (INT64_C(16) << 30)

typedef struct {
    const char *name;   // NULL: from the tag, or else from the source's own name
    const char *tag;    // chooses among several, or NULL
    const char *digest; // which it must have, or NULL
    const char *pulled; // the reference that it came from, or NULL
    int64_t most_bytes;
    bool is_limit_chosen; // else it is lower for a small archive
    bool replaces;
    bool skips_tls_check;
} ImportOptions;

// Each yields the description, with `notes` and `shared_layers` added; or NULL. "-" is stdin.
json_t *image_import(const ImageShelf *shelf, const char *path, const ImportOptions *options,
                     Error *error);
json_t *image_pull(const ImageShelf *shelf, ImportOptions options, Error *error);
// `order` is what image_save sent.
json_t *image_import_upper(const ImageShelf *shelf, const json_t *order, int upper, Error *error);
