// The images in the state folder: a description under each name, and the layers that they share.
#pragma once

#include "jail/ids.h"
#include "record/json.h"
#include "record/state.h"

enum {
    MOST_IMAGE_LAYERS = 127
};

// A layer is a folder in the form that an overlay mounted with `userxattr` reads: a character
// device 0:0 is a whiteout, and user.overlay.opaque=y marks a folder that hides those below it.
typedef struct {
    char *name;
    char *digest; // "sha256:HEX" of its OCI configuration, which lists the layers' digests
    // Folders within `layers_path`, the lowest first: at least one, and none twice. Each name has
    // 20 letters, so all fit an overlay's page of options if they are given as relative paths.
    Strings layers;
    char *layers_path;
    Strings environment;
    Strings entrypoint;
    Strings command;
    char *user;   // as the image has it, or NULL
    char *folder; // the same
    int lock;     // while it is open, nothing removes the layers
    json_t *description;
} Image;

#define IMAGE_CLOSED                                                                               \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

// Every start of an image takes this step, so it reads one small file. It fails if the image was
// unpacked under other ids.
bool image_open(const State *state, const char *name, const IdRange *ids, Image *image,
                Error *error);
// For a run's start event: the name, the digest and the layers' digests.
json_t *image_describe(const Image *image);
bool image_check_new_name(const State *state, const char *name, Error *error);
// Comes before the run, so that its work is not lost to a taken name or a full stack.
bool image_check_saving(const State *state, const Image *base, const char *name, Error *error);
// Makes a new image of `base` and an overlay's upper folder, in which nothing writes any more. That
// is a workload's work, so it is read inside a sandbox. Yields its description, or NULL.
json_t *image_save(const State *state, const Image *base, int upper, const char *name,
                   const char *run_id, Error *error);
void image_close(Image *image);
