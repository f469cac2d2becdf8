// Stands between the commands and the plant. It reads the plant's own signals, as an independent
// safety sensor would.
#pragma once

#include "sim/rig.h"

// What holds at one step.
typedef struct {
    bool controller_has_failed;
    const double *fallback; // its program's commands, or NULL if that has failed or there is none
    bool person_stops;
} Situation;

typedef struct {
    const Rig *rig;
    double *row;
    Authority authority;
    bool is_tripped[MOST_PARTS];
    bool was_limited[MOST_PLANT_SIGNALS];
    double last[MOST_PLANT_SIGNALS];
    int64_t limited_steps, steps[STOPPED + 1], count;
    bool formulas_failed; // the fallback's
    json_t *interventions;
} Envelope;

void envelope_begin(Envelope *envelope, const Rig *rig, double *row);
// Changes `commands`, which has one for each input. False if it must stop the plant, and knows no
// safe inputs.
bool envelope_apply(Envelope *envelope, Situation situation, double *commands);
// Sets `interventions` and `envelope`.
void envelope_end(Envelope *envelope, json_t *result);
