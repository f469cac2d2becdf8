// Copies a folder for a workspace that cannot be an overlay.
#pragma once

#include "jail/identity.h"
#include "jail/mount_table.h"
#include "workspace/layer.h"

typedef struct {
    const Identity *identity;
    const MountTable *mounts;
    const char *source_path;
    int source;
    const Strings *concealed; // from the source; not copied
    bool shallow;             // leave every subfolder empty, not only mount points
} CopyPlan;

typedef struct {
    int64_t bytes;
    bool is_small; // copying it takes well under a second
} CopySize;

// With `stop_when_large`, `bytes` is only a floor unless the copy is small.
CopySize copy_measure(const CopyPlan *plan, bool stop_when_large);
// `emptied` gets the folders that need a layer of their own. What cannot be read is left out.
bool copy_tree(const CopyPlan *plan, int destination, Strings *emptied, CopiedList *copied,
               Error *error);
