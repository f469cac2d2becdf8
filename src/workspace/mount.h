// Mounts a copy-on-write workspace: an overlay where the kernel allows one, else a copy.
#pragma once

#include "jail/stage.h"

typedef struct {
    Stage *stage;
    const Share *share;
    const char *disk_folder; // a run's folder of changes, or NULL
    bool prefers_memory;     // the disk folder is only a fallback
    // results
    int64_t copied_bytes;
    const char *why_copied; // NULL if nothing was
    // working state
    int layers;
    unsigned layer_count;
    const char *xattr_space;
} WorkspaceMount;

bool workspace_mount(WorkspaceMount *workspace, Error *error);
