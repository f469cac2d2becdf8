// A process that answers `cloche ps` and `stop` for a task, which is too busy to listen.
#pragma once

#include <sys/types.h>

#include "record/state.h"

// A stop ends the calling process, and its record stays unsealed. Yields -1 if it fails.
pid_t porter_start(const State *state, const char *id, const char *kind, Error *error);
void porter_end(pid_t porter, const State *state, const char *id);
