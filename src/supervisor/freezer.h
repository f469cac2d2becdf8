// Freezes every process of a sandbox in a way that none of them can see or undo.
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct {
    const char *method; // NULL while nothing is frozen
    int cgroup;
    pid_t holder;
    int to_holder;
} Freezer;

// `cgroup` is the folder of a v2 group that holds the sandbox, or -1.
bool freezer_freeze(Freezer *freezer, int cgroup, pid_t init, Error *error);
void freezer_thaw(Freezer *freezer);
// None of them runs again.
void freezer_kill(Freezer *freezer);
