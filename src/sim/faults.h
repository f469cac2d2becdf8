// One case's faults. Each draw depends only on the seed, the fault's place and the step.
#pragma once

#include "sim/rig.h"

enum {
    MOST_MARKS = 200,         // of a case's spans, and as many of its interventions
    LONGEST_MEMORY = 1000000, // values that one delay or replay holds
};

typedef struct FaultState FaultState;

typedef struct {
    const Rig *rig;
    FaultState *states;
    const double *row;
    int64_t step;
    bool controller_has_failed; // so the faults around it no longer count
    json_t *spans;
} Faults;

// Whether each could begin, with every range at its low end, and then at its high one.
bool faults_check(const Rig *rig, Error *error);
// `row` is the case's own, which it goes on reading.
bool faults_begin(Faults *faults, const Rig *rig, uint64_t seed, const double *row, Error *error);
// Settles which are active at this step. After a stop, only an actuator's reach anything.
void faults_advance(Faults *faults, int64_t step, bool is_stopped);
// `values` are all those of that site. False if their message is lost.
bool faults_apply(Faults *faults, FaultSite site, double *values);
// Sets `faults` and `spans`, and frees it.
void faults_end(Faults *faults, json_t *result);
