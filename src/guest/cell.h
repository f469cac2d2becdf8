// The workload's namespaces and cgroup in the guest, with the usual init as their PID 1.
#pragma once

#include "jail/handover.h"
#include "vm/blueprint.h"

#define INIT_NAME "cloche-init"

typedef struct {
    const GuestFacts *facts;
    int program; // this one, which is init under that name
    int cgroup;
    int proc; // the whole machine's
    int scratch;
    pid_t init;
} Cell;

// Call it while the kernel's first root is in view.
bool cell_prepare(Cell *cell, Error *error);
// `fds` are init's, by their numbers there.
bool cell_start(Cell *cell, const int fds[INIT_ORDERS_FD + 1], Error *error);
// Once init has gone: sees that nothing is left unsent or unwritten, and adds the limits' story.
void cell_settle(const Cell *cell, Message *exited);
