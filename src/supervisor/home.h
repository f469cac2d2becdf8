// Named homes: folders in the state folder that outlive a run. Earlier workloads wrote them.
#pragma once

#include "jail/stage.h"
#include "record/state.h"

#define HOMES_FOLDER "homes"

typedef struct {
    char *path;   // NULL where the policy names none
    int folder;   // holds a shared lock
    Strings made; // mount points
} NamedHome;

// Creates the home on first use, with a mount point for each share and stand-in that lies in it.
bool home_prepare(NamedHome *home, const State *state, const char *name, const View *view,
                  const char *inside, Error *error);
// For the builder: copies into it each entry of the image's home that it lacks.
bool home_stock(const Stage *stage, Error *error);
// Takes the mount points away again, once the sandbox is gone.
void home_close(NamedHome *home);
// Refuses one that is in use.
bool home_remove(const State *state, const char *name, Error *error);
