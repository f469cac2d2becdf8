// What an image changes in a run, from its plan to the saving of its root.
#pragma once

#include "jail/image_root.h"
#include "supervisor/image_user.h"

typedef struct {
    Image stored;
    ImageUser user;
    ImageRoot root;
    Strings command; // its own, where the caller gave none
    json_t *saved;
} ImageRun;

// In the state folder's changes, the name of a run's root if that is on disk.
char *image_run_disk_name(const char *id);
void image_run_free(ImageRun *image);
