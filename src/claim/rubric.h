// From records to a grade in each dimension, as docs/rubric.md has it.
#pragma once

#include "claim/scope.h"
#include "report/figures.h"

enum {
    RUBRIC = 1
};

typedef struct {
    bool is_measured; // a record bears on it
    Grade grade;
    char *reason;
    char *raise; // NULL where no record could
    Strings evidence;
} Finding;

// What one record shows, had it passed. Leaves `finding` unmeasured if it has no bearing.
typedef void Assessor(const Scope *scope, const Exhibit *piece, Finding *finding);
typedef void Capper(const Scope *scope, Finding *finding);

typedef enum {
    TAKE_BEST,
    TAKE_WEAKEST_WORK,   // or, with no work, the weakest measurement
    TAKE_WEAKEST_RECORD, // it is about the records, so other attempts cast no doubt on it
} Pick;

typedef struct {
    const char *name, *asks;
    Assessor *assess; // NULL if no record can bear on it
    Capper *cap;
    Pick pick;
    Grade reach;       // the most that records can show
    const char *begin; // how to get a first record that bears on it
    bool is_own;       // beyond the paper's fifteen
} Dimension;

// A NULL name ends it.
extern const Dimension rubric_dimensions[];
const Dimension *rubric_dimension(const char *name);

Finding rubric_find(const Scope *scope, const Dimension *dimension);
Finding rubric_find_own(const Scope *scope, const OwnDimension *dimension);

// The pattern is that of the reason.
void finding_set(Finding *finding, Grade grade, const char *raise, const char *pattern, ...)
    __attribute__((format(printf, 4, 5)));
// The same, but only downwards. `by` may be NULL.
void finding_cap(Finding *finding, Grade ceiling, const Exhibit *by, const char *raise,
                 const char *pattern, ...) __attribute__((format(printf, 5, 6)));
void finding_cite(Finding *finding, const Exhibit *exhibit);
// Lowers it to the ceiling of each exhibit that is cited in `cited`.
void finding_apply_doubts(Finding *finding, const Scope *scope, const Strings *cited);
void finding_free(Finding *finding);
// "failed", "was inconclusive" or "did not exit with 0".
const char *tell_failure(const Exhibit *exhibit);

// rubric_sandbox.c
Assessor assess_containment, assess_observability, assess_controllability, assess_network;
Capper cap_containment;
// rubric_reruns.c
Assessor assess_reproducibility, assess_portability, assess_fidelity;
Capper cap_reproducibility, cap_fidelity;
// rubric_suites.c
Assessor assess_injection, assess_scalability, assess_timing, assess_integration;
Capper cap_injection, cap_timing;
// rubric_records.c
Assessor assess_openness, assess_governance;
Capper cap_openness, cap_governance;
