// The caller's mounts, from /proc/self/mountinfo.
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    const char *root; // within its file system
    const char *point;
    const char *type;
    const char *options; // the file system's own
} MountEntry;

typedef struct {
    MountEntry *items;
    size_t count;
    char *text;
} MountTable;

bool mount_table_load(MountTable *table, Error *error);
// Takes `text` over.
MountTable mount_table_parse(char *text);
void mount_table_free(MountTable *table);

// The topmost mount at exactly this path, or NULL.
const MountEntry *mount_at(const MountTable *table, const char *path);
bool has_mounts_beneath(const MountTable *table, const char *path);
// Whether it shows the kernel's own state, not files.
bool mount_is_kernel_view(const MountEntry *entry);
