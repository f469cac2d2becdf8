// Watched paths, tripwires and decoys, by every name that they have inside the sandbox.
#pragma once

#include "jail/stage.h"

enum {
    MOST_LOOKED_AT = 20000 // files and folders, for one run
};

// Fills in view->lookouts, and hides from a copy-on-write workspace what a stand-in replaces.
bool lookouts_plan(View *view, const Oversight *oversight, Error *error);
// plant.c: a share that a stand-in would cover is not mounted at all.
bool lookouts_replace(const View *view, const Share *share);
// Puts each tripwire's stand-in and each decoy in place, once the shares are mounted.
bool lookouts_plant(Stage *stage, Error *error);
