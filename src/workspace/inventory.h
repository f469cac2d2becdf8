// What a write-through path held before the run, so that its changes can be listed afterwards.
// Changes that the host made meanwhile cannot be told from the workload's.
#pragma once

#include "workspace/change.h"

enum {
    INVENTORY_MOST_ENTRIES = 200000
};

typedef struct {
    char *path;
    ino_t inode;
    int64_t changed;
    Entry entry;
} Stock;

typedef struct {
    const char *root;
    const Strings *skipped; // from the root
    LIST(Stock) stock;
    bool complete;
} Inventory;

void inventory_take(Inventory *inventory);
// Adds the changes, each path led by `prefix`. False if the list is not complete.
bool inventory_compare(const Inventory *before, const char *prefix, int64_t most_hashed,
                       Changes *changes);
void inventory_free(Inventory *inventory);
