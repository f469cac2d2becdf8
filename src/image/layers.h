// Builds an image's stack, a layer at a time. One cell pours the layer's tar stream, and another
// unpacks it. This process passes the bytes on unread and hashes them, so that neither cell can
// store anything under a diff ID that is not its input's.
#pragma once

#include "image/cell.h"
#include "image/shelf.h"
#include "record/digest.h"

enum {
    MOST_IMAGE_ENTRIES = 2000000
};

typedef struct {
    const ImageShelf *shelf;
    int64_t most_bytes;
    json_t *layers;     // {digest, folder, bytes, entries} of each
    Strings stack;      // the folders that a run mounts
    json_t *notes;      // by kind: {count, first}
    char *architecture; // of the last layer's programs, or ""
    size_t shared;      // layers that were stored already
} Assembly;

Assembly assembly_begin(const ImageShelf *shelf, int64_t most_bytes);
// The plan lacks only its output. `diff_id` is NULL if it is not known beforehand.
bool assembly_add(Assembly *assembly, CellPlan pourer, const char *diff_id, Error *error);
int64_t assembly_total(const Assembly *assembly, const char *key);
void assembly_free(Assembly *assembly);

// Each yields a file in the store that has no name, or -1.
int spool_stream(const Assembly *assembly, int stream, Digest *digest, Error *error);
int spool_poured(const Assembly *assembly, CellPlan pourer, Digest *digest, Error *error);
