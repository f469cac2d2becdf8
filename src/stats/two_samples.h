// How two samples differ, from how often each has each value.
#pragma once

#include "base/memory.h"

typedef struct {
    double value; // for a category, whatever the caller likes
    double counts[2];
} Tally;

typedef LIST(Tally) Tallies;

typedef struct {
    double statistic, p_value;
} TestResult;

double tallies_total(const Tallies *tallies, int side);
// Sorts by value, and joins equal values.
void tallies_sort(Tallies *tallies);

// These take sorted tallies, with something on both sides.
TestResult kolmogorov_test(const Tallies *tallies);
double wasserstein_distance(const Tallies *tallies);
double standard_deviation(const Tallies *tallies, int side);

// Pearson's, with Yates's correction if there are two categories. None may be empty on both sides.
TestResult chi_square_test(const Tallies *tallies);
// Rare categories give that test false alarms when one sample is much the smaller. This is then
// the higher of its p-value and the one with those categories pooled, in the order given.
double sparse_p_value(const Tallies *tallies);
// The population stability index. A share counts as at least 0.0001, which keeps it finite.
double stability_index(const Tallies *tallies);

// Holm's adjustment, in place.
void adjust_p_values(double *p_values, size_t count);
