// Schedulers often leave a new process waiting behind its parent, though another processor is
// idle. Start-up is too short for them to notice, so its overlapping parts are placed by hand.
#pragma once

#include <sched.h>
#include <sys/types.h>

// Where this program was allowed to run when it first asked; empty if that is not known.
const cpu_set_t *spread_allowed(void);
// Sends `pid` to any of those processors but the one that the caller is on.
void spread_away(pid_t pid);
