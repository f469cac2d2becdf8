// Asks the host's resolver for an allowed name, on a thread, and remembers the answer briefly.
#pragma once

#include "gate/dial.h"

typedef struct {
    char name[LONGEST_HOST + 1];
    bool is_pending; // the rest is the thread's until this is cleared
    int64_t expires;
    Address addresses[MOST_ADDRESSES];
    size_t count;
    const char *failure;
} Lookup;

bool lookup_prepare(Error *error);
// NULL until there is an answer; connections that dial are then advanced.
const Lookup *lookup(const char *name);
