// Init's way from its exec to a running command.
#pragma once

#include "jail/handover.h"

// Loads the filter, gives the supervisor its listener, waits until the file system is built, and
// applies the rest.
bool start_confine(const Orders *orders, PassedFds *terminal, Error *error);
// A part of that: a session, its terminal and its folder. `terminal` gets the master, if there is
// one.
bool start_session(const Orders *orders, PassedFds *terminal, Error *error);
// Returns 0 or an errno.
int start_command(Orders *orders, pid_t *command);
// The wait status that a shell gives to that errno.
int start_failure_status(int cause);
// A pipe held here would hide the workload's end of it from the other side. A terminal stays open,
// since its last close would hang it up.
void start_drop_pipes(void);
void start_signal_command(pid_t command, int number);

// A signalfd for SIGCHLD, and a way to empty it.
int start_watching_children(void);
void start_drain(int children);
