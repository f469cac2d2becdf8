// Named homes: folders in the state folder that outlive a run. Earlier workloads wrote them.
#pragma once

#include "jail/view.h"
#include "record/state.h"

#define HOMES_FOLDER "homes"

// Creates the home on first use, with a mount point for each share and stand-in that lies in it.
// Returns a descriptor that holds a shared lock on it, or -1.
int home_prepare(const State *state, const char *name, const View *view, const char *inside,
                 Error *error);
// Refuses one that is in use.
bool home_remove(const State *state, const char *name, Error *error);
