// What every PID 1 of a sandbox does first and last, whether it starts a command or QEMU.
#pragma once

#include "jail/handover.h"

// Shields and confines this process by its orders, or exits.
void duties_begin(const char *name, Orders *orders, PassedFds *terminal);
// The supervisor keeps the time limit. This later one holds even while it is suspended. 0 for none.
int64_t duties_deadline(int64_t time_left);
// Ends every other process, adds what they used to `report`, sends it and exits.
_Noreturn void duties_finish(Message report);
