// A case's controller and fallback, and in real time the clock that they are held to.
#pragma once

#include "sim/faults.h"
#include "sim/pace.h"
#include "sim/pilot.h"

typedef struct {
    const Rig *rig;
    double *row;
    Pilot controller, fallback;
    Pace *pace;                          // NULL in lock-step
    double received[MOST_PLANT_SIGNALS]; // what has come over the network from the controller
} Cockpit;

void cockpit_begin(Cockpit *cockpit, const Rig *rig, double *row);
// In real time, waits for that step. A stopped plant is not waited for.
void cockpit_await(Cockpit *cockpit, int64_t step, bool is_stopped);
void cockpit_consult(Cockpit *cockpit, Faults *faults);
// Ends the sandboxes. The last case waits for stray answers. False if one of them could not be
// started.
bool cockpit_end(Cockpit *cockpit, bool is_last, Error *error);
// Lowers the verdict for failures and missed deadlines. Without `was_attended`, none is excused.
void cockpit_judge(const Cockpit *cockpit, bool was_attended, json_t *result);
