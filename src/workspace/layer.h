// A workspace is one layer, or several where something is mounted beneath it. Layer N lives in
// the folder N: `layer.json` describes it, and `upper` holds what the workload wrote.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

#define LAYERS_FOLDER "layers"
enum {
    MOST_LAYERS = 512
};

typedef struct {
    char *prefix; // where it lies in the workspace
    // NULL for a layer that is a whole copy; else the name under which the overlay keeps its marks.
    const char *xattr_space;
    int64_t copied_at; // a copy's files that have changed have a later ctime
    Strings left_out;  // of a copy, from the workspace: never to be read as deleted
} Layer;

bool layer_save(int folder, const Layer *layer, Error *error);
bool layer_load(int folder, Layer *layer, Error *error);
void layer_free(Layer *layer);
