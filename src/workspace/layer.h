// A workspace is one layer, or several where something is mounted beneath it. Layer N lives in
// the folder N: `layer.json` describes it, and `upper` holds what the workload wrote. A layer that
// is a copy also has `copied`, with "INODE MODE PATH" and a NUL for each entry that it began with.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

#define LAYERS_FOLDER "layers"
enum {
    MOST_LAYERS = 512
};

typedef struct {
    char *path;  // from the layer's top
    ino_t inode; // of the copy
    mode_t mode;
} Copied;

typedef LIST(Copied) CopiedList; // in path_compare order

typedef struct {
    char *prefix; // where it lies in the workspace
    // NULL for a layer that is a whole copy; else the name under which the overlay keeps its marks.
    const char *xattr_space;
    int64_t copied_at; // a copy's files that have changed have a later ctime
    CopiedList copied;
} Layer;

bool layer_save(int folder, const Layer *layer, Error *error);
bool layer_load(int folder, Layer *layer, Error *error);
// `path` is from the workspace's top. NULL if the copy did not begin with it.
const Copied *layer_find_copied(const Layer *layer, const char *path);
void layer_free(Layer *layer);
