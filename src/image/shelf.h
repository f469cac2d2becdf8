// Changing the store. A layer appears by one rename once it is verified, and an image by another
// once its layers are there. What neither a name nor a live process holds is swept away.
#pragma once

#include "image/layout.h"

typedef struct {
    const State *state;
    IdRange ids;
    int folder;
    int lock;
} ImageShelf;

#define SHELF_CLOSED                                                                               \
    {                                                                                              \
        .folder = -1, .lock = -1                                                                   \
    }

// Both sweep.
bool image_shelf_open(const State *state, ImageShelf *shelf, Error *error);
void image_shelf_close(ImageShelf *shelf);
// Lets go of all that this process holds, and removes what nothing holds. Yields the number of
// nameless layers that others still use; -1 if something could not be removed.
int image_shelf_sweep(const ImageShelf *shelf, Error *error);

// The path of a new folder, held until the next sweep.
char *shelf_make_work(const ImageShelf *shelf, Error *error);
// The bytes that may still be written, leaving a reserve.
int64_t shelf_room(const ImageShelf *shelf);
// The facts of the layer with this key, which is then held; NULL if there is none.
json_t *shelf_find_layer(const ImageShelf *shelf, const char *key);
// Moves `work` into place under the key in `facts`, unless another import was quicker.
bool shelf_keep_layer(const ImageShelf *shelf, const char *work, const json_t *facts, Error *error);
// Fails if the name belongs to an image with another digest.
bool shelf_check_name(const ImageShelf *shelf, const char *name, const char *digest, Error *error);
bool shelf_keep_image(const ImageShelf *shelf, const json_t *description, bool replaces,
                      Error *error);
bool shelf_drop_image(const ImageShelf *shelf, const char *name, Error *error);
