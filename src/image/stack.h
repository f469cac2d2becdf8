// The layer being unpacked on top of those below it, seen as an overlay would show them. Paths are
// relative to the image's root. The kernel never follows a link here; this code does, within it.
#pragma once

#include <sys/stat.h>

#include "image/cell.h"

#define LEADS_OUT "; an image may not reach outside its root, so mend what built it"

typedef struct {
    const CellView *view; // its lowers are listed from the lowest
    bool hides_lowers;    // the root itself is opaque
    bool leans;           // the lowers were asked, so the result holds only on top of these
} LayerStack;

typedef struct {
    int folder; // that holds it, in its layer
    bool is_lower;
    struct stat status;
} StackEntry;

// `path` has no link before its last part. The caller closes found->folder.
bool stack_find(LayerStack *stack, const char *path, bool only_lowers, StackEntry *found);
// Follows the links in `path`. What they name must exist; what `path` itself names need not.
char *stack_resolve(LayerStack *stack, const char *path, Error *error);
// Whether a link in this folder with this target climbs above the root.
bool link_climbs_out(const char *folder, const char *target);
