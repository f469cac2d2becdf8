// What set-up itself puts into an image's root: mount points, stand-ins and a few files in /etc. It
// is noted before the workload starts, and taken out again before the root is saved.
#pragma once

#include "base/error.h"
#include "jail/ids.h"

// Notes all that `upper` holds, in a file in `storage`.
bool scaffold_note(int upper, int storage, Error *error);
// A folder that the workload has filled or changed stays.
bool scaffold_remove(int upper, int storage, const IdRange *ids, Error *error);
