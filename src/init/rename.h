// Lets a workload rename a folder of the workspace or image. An overlay answers EXDEV to that,
// so init first rebuilds the folder in the upper layer. Init has only the workload's own rights:
// nothing here is a decision about access, so it does no harm that the paths can change under it.
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>

// True if the rename is done; otherwise the workload's own call goes on, and gives its own answer.
bool rename_carry_out(const struct seccomp_notif *request);
// The same for the caller itself, with absolute paths. Leaves errno set.
bool rename_own(const char *from, const char *to);
