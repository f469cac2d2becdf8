// Programs on the caller's PATH that the sandbox cannot see, as under pyenv, nvm, cargo or conda.
// Running another version of one without a word would be worse than not running it.
#pragma once

#include "jail/handover.h"
#include "jail/view.h"

// Refuses a command that the caller's shell would find out of the sandbox's sight.
bool tools_check_command(const View *view, const Orders *orders, const char *working_folder,
                         Error *error);
// For programs that the workload starts later: where a visible one stands in for an unseen one,
// puts a script on PATH that says so first.
void tools_announce_stand_ins(const View *view, Orders *orders);
// The --ro flags that would show each unseen folder of PATH, or NULL.
char *tools_unseen_folders(const View *view, const Orders *orders);
