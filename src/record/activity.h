// What a run's workload did, and who stepped in, as `show` tells it.
#pragma once

#include "record/json.h"

// Adds the lists, each cut at its first thousand, and the tree of programs, to a run's summary.
void activity_add(int folder, json_t *summary);
