// Keeps a run to the clock, and measures how well that went.
#pragma once

#include "sim/desk.h"

enum {
    PACE_BINS = 1200 // each 2% wider than the last, from a microsecond
};

typedef struct {
    int64_t counts[PACE_BINS], total, longest;
} Spread;

typedef struct {
    int64_t origin, step;
    Spread latency, jitter;
    int64_t deadlines, missed, fallback_missed, overruns;
} Pace;

void spread_add(Spread *spread, int64_t duration);
// Waits for that step, or for a person's stop. Yields how late it begins.
int64_t pace_await(Pace *pace, const Board *board, int64_t step);
json_t *pace_describe(const Pace *pace);
