// Compares simulated outcomes with those of real trials under the same conditions.
#pragma once

#include "sim/rig.h"

struct TransferPlan {
    int unused;
};

extern const Group transfer_group;

// These are as the twin's.
bool transfer_load(Scenario *scenario, Strings *inputs, Error *error);
void transfer_unload(Scenario *scenario);
bool transfer_bind(Rig *rig, Error *error);
json_t *transfer_study(Rig *rig, Error *error);
