// Walking, copying and removing folder trees by descriptor. Links are never followed.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    TREE_DEEPEST = 200,
    TREE_LONGEST_PATH = 3500,
};

typedef struct {
    int parent;
    const char *name;
    const char *path; // from the root of the walk
    struct stat status;
} TreeEntry;

typedef enum {
    TREE_ENTER,
    TREE_SKIP,
    TREE_STOP
} TreeStep;
typedef enum {
    TREE_WHOLE,
    TREE_PARTIAL, // a folder was unreadable, or lay past the limits above
    TREE_STOPPED,
} TreeResult;
typedef TreeStep TreeVisitor(const TreeEntry *entry, void *context);

// Visits each entry below `root`, a folder before its contents, in path_compare order.
TreeResult tree_walk(int root, TreeVisitor *visit, void *context);
// Removes a tree of any depth, whatever its modes. A missing one counts as removed. `name` is
// relative.
bool tree_remove(int parent, const char *name);
