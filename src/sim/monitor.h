// The robustness of a requirement over a trace, in discrete time. The rows come last first: what
// looks ahead then needs only what it has seen, and memory does not grow with the run.
#pragma once

#include <stdint.h>

#include "sim/formula.h"

enum {
    LONGEST_WINDOW = 1000000 // steps; one that reaches the end of the run costs nothing
};

typedef struct {
    double robustness;
    int64_t step; // where it is decided
} Margin;

typedef struct Monitor Monitor;

// Whether each window has a step in it, and fits. A run has the rows from 0 to `last`.
bool monitor_check(const Formula *formula, double step, int64_t last, Error *error);
Monitor *monitor_create(const Formula *formula, double step, int64_t last);
// Yields the requirement's margin from that row on.
Margin monitor_take(Monitor *monitor, int64_t step, const double *row);
void monitor_free(Monitor *monitor);
