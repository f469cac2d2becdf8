// Init's way from its exec to a running command.
#pragma once

#include "jail/handover.h"

// Loads the filter, waits until the file system is built, and applies the rest. *listener gets
// the rename notifications, and `terminal` the master of the private terminal, if there is one.
bool start_confine(const Orders *orders, int *listener, PassedFds *terminal, Error *error);
// Returns 0 or an errno.
int start_command(Orders *orders, pid_t *command);
