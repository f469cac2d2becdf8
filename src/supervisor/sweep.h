// Clears up after runs whose supervisor was killed. A live run notes in its marker what would be
// left.
#pragma once

#include <sys/types.h>

#include "jail/cgroup.h"
#include "record/state.h"

bool marker_note_cgroups(int marker, const Cgroup *cgroup, Error *error);
bool marker_note_init(int marker, pid_t init, Error *error);
// Costs nothing for earlier runs that ended well. What cannot be cleared waits for the next sweep.
void sweep(const State *state);
// Notes the host's paths in which an image's other users may leave files from `since` on.
bool marker_note_lent(int marker, const Strings *paths, int64_t since, Error *error);
// Removes a run's root from the disk, if it is there.
bool sweep_image_root(const State *state, const char *id);
