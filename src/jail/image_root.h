// A throwaway writable root over an image's layers. The image is as little trusted as the workload:
// its links are resolved within the root, or not at all.
#pragma once

#include "jail/handover.h"
#include "jail/stage.h"

// In storage, unless the root is on disk. It holds the overlay's upper and work folders.
#define IMAGE_ROOT_FOLDER "image"
#define IMAGE_UPPER_FOLDER "upper"

struct ImageRoot {
    const char *layers_path;
    const Strings *layers; // the lowest first
    char *disk_folder;     // where writes go if memory cannot take them, or NULL
    char *working_folder;  // made if it is missing, or NULL
    bool is_to_be_saved;
};

// Whether an overlay can keep its marks in memory, as it can from Linux 6.6 on.
bool image_root_fits_memory(void);
// The folder that holds the workload's writes.
int image_root_open_upper(const ImageRoot *root, int storage);

// Takes the place of stage_open_root, and leaves /dev and /proc ready to be filled.
bool image_root_mount(Stage *stage, Error *error);
// Replaces the image's file, unless the user has shared one there.
bool image_root_furnish(Stage *stage, const char *path, const char *contents, Error *error);
bool image_root_seal(Stage *stage, Error *error);
