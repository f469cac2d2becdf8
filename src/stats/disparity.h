// How far apart the rates of independent groups lie.
#pragma once

#include "stats/interval.h"

typedef struct {
    double hits, cases;
} Rate;

typedef struct {
    double value;
    Interval interval;
} Estimate;

typedef struct {
    Estimate difference; // the highest rate less the lowest
    Estimate ratio;      // the lowest over the highest; its value is NAN if all are 0
} Disparity;

Interval rate_interval(Rate rate, double risk);
// A rate with no cases counts as 0 in the values, and as unknown in the intervals. These allow for
// the highest and the lowest having been picked out from all the groups.
Disparity disparity_of(const Rate *rates, size_t count, double risk);
