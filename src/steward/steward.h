// The server's first process. It keeps the caller's rights, and reads nothing from a network or a
// workload. Its child, the front, does that, confined, and asks it for all else: see chores.h.
#pragma once

#include "record/json.h"
#include "record/state.h"

#define BASE_TEMPLATE "base"

// What the host's owner has granted.
typedef struct {
    State state;
    json_t *templates; // policies, by NAME or PROJECT/NAME
    bool accepts_weaker;
    bool lends_gpu;
    bool keeps_path; // sandboxes get the caller's PATH
} Household;

typedef struct {
    int (*run)(void *context);
    void *context;
    int own_fd; // that the steward must not hold, or -1
} Front;

// Runs the front in a child, and serves it. Yields the front's exit status, once all that it asked
// for has ended.
int steward_run(const Household *household, const Front *front);
