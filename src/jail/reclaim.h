// What an image's other users leave on the host belongs to subordinate ids, which an ordinary
// caller can neither read nor remove. Every writer must be dead first.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Makes the caller the owner of `top`, which may be a file, and of all below it, as far as those
// ids own it and it has changed `since` then. Does nothing for root, which needs no help.
void reclaim_tree(int top, int64_t since);
// The same, for an absolute path with no link in it.
void reclaim_path(const char *path, int64_t since);
// tree_remove, as the image's root if need be.
bool reclaim_remove(int parent, const char *name);
