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
    Assessor *assess; // NULL if only a simulation, or no record, can bear on it
    Capper *cap;
    Pick pick;
    bool is_often_declared; // few users have records that show much of it
    bool is_own;            // beyond the paper's fifteen
    const char *begin;      // how to get a first record that bears on it
    Assessor *assess_sim;   // in place of `assess`, for a simulation
    Capper *cap_sim;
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
// NAN if `holder` has no `interval`.
double interval_width(const json_t *holder);
void grade_width(Finding *finding, double width, const char *what);
bool has_digests(const json_t *files);
// rubric_reality.c
Assessor assess_sim_fidelity, assess_sim_transfer;
Capper cap_sim_fidelity, cap_sim_transfer;
// rubric_faults.c
Assessor assess_sim_injection, assess_sim_plant, assess_sim_network, assess_sim_integration,
    assess_sim_timing;
Capper cap_sim_injection, cap_sim_plant, cap_sim_network, cap_sim_timing;
void cap_by_unnamed_sims(const Scope *scope, const Digest *system, Finding *finding);
// rubric_sims.c
Assessor assess_sim_controllability, assess_sim_scalability, assess_sim_reproducibility;
Capper cap_sim_reproducibility;
// rubric_records.c
Assessor assess_openness, assess_governance;
Capper cap_openness, cap_governance;
