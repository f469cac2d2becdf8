// Work on files and ports that init does for a visitor, in a process with the workload's rights. So
// an image needs no program for it, and a path means what it would to the workload.
//
//   stat PATH                  an entry
//   list PATH DEPTH            entries
//   read PATH                  an entry, then the bytes
//   write PATH [KEY=VALUE...]  an entry, and once stdin is stored another
//   mkdir PATH, move FROM TO   an entry
//   remove PATH
//   watch PATH all|top         an empty entry, then one with `event` and `name` for each change.
//                              For a byte on stdin, another empty one follows the changes so far
//   dial PORT                  an empty entry; then it joins stdin and stdout to that port
//
// An entry is KEY=VALUE texts, each ended by a NUL, and one more NUL. The exit status is 0 or an
// errno.
#pragma once

#include "init/errand_metadata.h"
#include "jail/handover.h"

// As start_command.
int errand_start(Orders *orders, pid_t *process);

// For the errands themselves. `path` is absolute, and NULL ends `rest`. Each leaves errno set.
typedef bool Errand(const char *path, char **rest);
Errand errand_stat, errand_list, errand_read, errand_write, errand_mkdir, errand_move,
    errand_remove, errand_watch, errand_dial;

char *errand_path(const char *path);
void entry_put(const char *key, const char *value);
// Puts nothing if it fails.
bool entry_describe(const char *path);
bool entry_end(void);
