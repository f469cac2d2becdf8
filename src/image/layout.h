// The stored form of images, which both `cloche` and cloche-lab read. See docs/images.md.
#pragma once

#include "image/store.h"

#define IMAGES_FOLDER "images"
#define IMAGE_NAMES "names"
#define IMAGE_LAYERS "layers"
#define IMAGE_WORK "work"
#define IMAGE_LOCK "lock"
#define OPAQUE_MARK "user.overlay.opaque"
// cloche-lab's side of image_save.
#define SAVE_COMMAND "image-save"
#define LARGEST_DESCRIPTION (8 * MIB)

enum {
    IMAGE_FORMAT = 1,
    LAYER_NAME_LENGTH = 20,
    SAVE_UPPER_FD = 3,
};

// In lower case, and without ":latest". NULL if it is no name.
char *image_settled_name(const char *name, Error *error);
// Its description's path in the images' folder.
char *image_file_of(const char *settled_name);
// What the owners of the stored files depend on.
char *image_ids_text(const IdRange *ids);
bool is_layer_name(const char *name);
// A missing one sets error->code to ENOENT.
json_t *image_read_description(const State *state, const char *settled_name, Error *error);
Strings image_list_names(const State *state);

// Each folder of layers/ and work/ has a byte of the lock file, so one descriptor holds them all.
// `type` is F_RDLCK to use it, which waits; F_WRLCK to remove it, which does not; or F_UNLCK.
bool image_lock_folder(int lock, const char *name, short type);
