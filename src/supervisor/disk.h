// Watches how much folders on the host's disks grow. No quota is to be had without root, so this
// is polled: a folder is walked only when its file system has lost enough room to matter.
#pragma once

#include <stdint.h>

#include "base/memory.h"

typedef struct {
    int folder;
    int64_t baseline;
    int64_t growth;
    int64_t free_at_start;
    int64_t free_at_walk;
    bool was_whole; // the baseline saw all of it
} WatchedFolder;

typedef LIST(WatchedFolder) DiskWatch;

// `baseline` is what the folder holds now; with -1 it is measured.
void disk_watch_add(DiskWatch *watch, const char *path, int64_t baseline);
// Exact enough to say whether the growth is above `allowance`.
int64_t disk_watch_growth(DiskWatch *watch, int64_t allowance);
void disk_watch_free(DiskWatch *watch);
