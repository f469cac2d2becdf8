// A plan, and the chain of decisions that its overseer signed. Both may come from anyone: a
// decision is taken only if the key in the plan signed it, for this plan, at this place.
#pragma once

#include "record/json.h"
#include "record/key.h"

#define PLAN_FILE "plan.json"
#define DECISIONS_FILE "decisions.json"
#define LARGEST_PLAN (4 * MIB)
#define LARGEST_TRIAL_FILE (32 * MIB)
enum {
    TRIAL_FORMAT = 1,
    MOST_STEPS = 1000, // decisions, and likewise incidents
};

#define TRIAL_STATUSES "proposed|approved|suspended|pending|ended|closed|void"
typedef enum {
    TRIAL_PROPOSED = 1,
    TRIAL_APPROVED,
    TRIAL_SUSPENDED,
    TRIAL_PENDING, // approved, and before its start
    TRIAL_ENDED,
    TRIAL_CLOSED,
    TRIAL_VOID,
} TrialStatus;

typedef struct {
    char *text; // the plan's bytes, which the digest is over
    Digest digest;
    json_t *plan;
    const char *name;
    PublicKey overseer;
    json_t *envelopes;
    json_t *decisions; // their predicates, each with its `sha256`
    json_t *notes;     // the operator's: incidents, and the exit
    char *problem;     // why it is void, or NULL
} Trial;

#define AUTO_TRIAL __attribute__((cleanup(trial_free)))

// Free the trial even if one of these two fails. `what` stands for the source in errors.
bool trial_from_plan(Trial *trial, const char *text, const char *what, Error *error);
// From what trial_export yields.
bool trial_from_file(Trial *trial, const char *path, Error *error);
// The plan and the decisions, as the operator and the overseer hand them to each other.
json_t *trial_export(const Trial *trial);
void trial_free(Trial *trial);

// decision.c
bool trial_take_decision(Trial *trial, json_t *envelope, Error *error);
bool trial_take_decisions(Trial *trial, const json_t *envelopes, Error *error);
// Signs and takes the next one. Takes `fields` over: `decision`, and any of `reason`, `until` and
// `waiver`.
bool trial_decide(Trial *trial, json_t *fields, const char *key_path, Error *error);

// With every decision so far, whatever the clock that dated it.
TrialStatus trial_status(const Trial *trial);
// With the decisions dated up to that time.
TrialStatus trial_status_at(const Trial *trial, int64_t time);
// By the decisions alone: proposed, approved or suspended.
TrialStatus trial_ruling(const Trial *trial, int64_t decided_by);
// The trial's end or, given a waiver's name, its expiry, as last extended. "" if there is no such
// waiver.
const char *trial_expiry(const Trial *trial, const char *waiver);
// The last decision or note of that kind, or NULL.
const json_t *trial_last(const json_t *steps, const char *key, const char *kind);
// As `cloche trial show --json` prints it.
json_t *trial_describe(const Trial *trial);
// Why no work is admitted with that status, and what would change it.
void trial_explain(const Trial *trial, TrialStatus status, Error *error);
