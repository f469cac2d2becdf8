// In an image, init is root with two capabilities more than the workload's root. It takes on the
// rights of the image's users to start their commands and to rename their folders.
#pragma once

#include "jail/handover.h"

// For the command's process, before its exec. It allocates nothing. Leaves errno set.
bool account_assume(const Account *account);
// Gives init the rights over files that this process has; with 0, its own again.
void account_act_for(pid_t process);
