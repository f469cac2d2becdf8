// Compares simulated outcomes with those of real trials under the same conditions.
#pragma once

#include "sim/rig.h"
#include "table/frame.h"

typedef struct {
    size_t line;
    bool has_passed;
    double margin; // or NaN
} RealTrial;

struct TransferPlan {
    PlacedName at; // its file
    Bindings columns;
    char *outcome, *passed_as, *margin;
    int decimal;
    Real max_disagreement;

    Frame frame;
    // Once it is bound, for each row:
    RealTrial *trials;
    double *values; // one for each of the rig's variables
};

extern const Group transfer_group;

// These are as the twin's.
bool transfer_load(Scenario *scenario, Strings *inputs, Error *error);
void transfer_unload(Scenario *scenario);
bool transfer_bind(Rig *rig, Error *error);
json_t *transfer_study(Rig *rig, Error *error);
