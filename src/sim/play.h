// One case: the loop from time 0 to the end, and its verdict.
#pragma once

#include "sim/rig.h"
#include "sim/trace.h"

typedef struct {
    uint64_t seed;
    const double *values; // one for each variable
    bool is_shown;        // its result gets plots, and its progress shows
} Setup;

// Its result; its trace is then in the desk's file. NULL only if no other case could do better, as
// when a command is not found.
json_t *loop_play(Rig *rig, Setup setup, Error *error);

// judge.c: sets `requirements` and `robustness`, and lowers the verdict. Unless the run `is_whole`,
// nothing is decided.
bool judge_trace(const Rig *rig, const Trace *trace, const double *values, bool is_whole,
                 json_t *result, Error *error);
// plots.c
json_t *plots_of(const Rig *rig, const Trace *trace, const double *values, Error *error);
