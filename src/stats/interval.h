// Intervals for rates and for paired differences, and verdicts from them.
//
// Counts may be fractions: a case that was tried several times adds the share of its tries, and
// counts once. Such a share never varies more than a single try, so the bounds still hold.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define USUAL_RISK 0.05

typedef struct {
    double low, high;
} Interval;

// From best to worst.
typedef enum {
    VERDICT_PASS,
    VERDICT_INCONCLUSIVE,
    VERDICT_FAIL,
} Verdict;

// The cases that raise a measure, and those that lower it. A plain rate has none of the latter.
typedef struct {
    double up, down;
} Moves;

typedef struct {
    double cases;
    Moves least, most; // with all that is unscored counted one way, and the other
    bool is_paired;
} Sample;

typedef struct {
    Interval allowed;
    size_t comparisons; // made together, so that a failure needs that much more evidence
} Limit;

// Adds a case whose value, from -1 to 1, is known to lie in this range.
void sample_add(Sample *sample, Interval value);
// Clopper and Pearson's for a rate; for a difference, two of those joined by Zou and Donner's rule.
Interval sample_interval(const Sample *sample, double risk);
Verdict sample_verdict(const Sample *sample, Limit limit);
// How many cases would give a verdict at the same rates; 0 if no practical number would.
size_t sample_cases_needed(const Sample *sample, Limit limit);
// McNemar's exact test, two-sided.
double paired_p_value(Moves moves);
// By nearest rank.
double percentile(const double *sorted, size_t count, double share);
const char *verdict_name(Verdict verdict);
