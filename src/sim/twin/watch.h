// Flags an output whose error stays over its limit.
#pragma once

#include "sim/twin/recording.h"

typedef struct {
    double limit; // or NaN
    bool is_over, is_flagged;
    int64_t since; // a step
    double largest;
} Excess;

typedef struct {
    Rig *rig;
    const PartPlan *plan;
    Excess excesses[MOST_PLANT_SIGNALS];
    json_t *divergences;
    int64_t count, first, latest; // the latter two are steps; -1 before any
} Watch;

void watch_begin(Watch *watch, Rig *rig, const PartPlan *plan);
// `real` and `simulated` have all the outputs.
void watch_see(Watch *watch, int64_t step, const double *real, const double *simulated);
// Completes the `part`, and lowers the verdict of the `result`.
void watch_end(Watch *watch, json_t *part, json_t *result);
