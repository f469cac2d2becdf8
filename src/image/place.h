// Making things in the layer being unpacked. Names are single parts, in the folder last entered.
#pragma once

#include "image/stack.h"

typedef struct {
    int64_t most_bytes, room; // by the limit, and by the disk
    int64_t most_entries;
    bool has_one_id;
} UnpackLimits;

typedef struct {
    LayerStack stack;
    const UnpackLimits *limits;
    int64_t bytes, entries;
    int folder;
    char *asked, *path;   // of that folder: as the archive has it, and with links resolved
    struct timespec time; // which it gets back when it is left
} Placer;

// Charges one entry of this size to the limits.
bool place_charge(Placer *placer, int64_t size, Error *error);
// Makes the folders that are missing, like those of the lower layers where these have them.
bool place_enter(Placer *placer, const char *path, Error *error);
void place_leave(Placer *placer);
// Removes what this layer has under the name.
bool place_clear(Placer *placer, const char *name, Error *error);
bool place_folder(Placer *placer, const char *name, Error *error);
bool place_whiteout(Placer *placer, const char *name, Error *error);
bool place_opaque_mark(Placer *placer, Error *error);
// Enters the folder of `path` itself.
bool place_hard_link(Placer *placer, const char *path, const char *target, Error *error);
// Owner, mode and time.
bool place_attributes(int folder, const char *name, const struct stat *status, Error *error);

// Takes UnpackLimits, and a tar stream as its input. Answers with `bytes`, `entries`, `leans`,
// `hides_lowers`, `notes` and, if it holds programs, `architecture`.
CellWork unpack_layer;
