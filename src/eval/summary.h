// From attempts to verdicts, as docs/eval-records.md lays them out.
#pragma once

#include "eval/evaluation.h"

json_t *summarise(const Evaluation *evaluation, int64_t duration);
// False if it has failed already, or allows so much that no technique could be too much.
bool suite_needs_retests(const SuiteRun *run);

// The rest is for the parts of a summary.
typedef struct {
    const SuiteRun *run;
    json_t *json;
    Verdict verdict;
    size_t cases_needed;
    bool is_endless; // no number of cases would decide
} Summary;

typedef struct {
    const char *name;
    const char *subject; // or NULL
    const char *what;    // as in "the failure rate"
    Limit limit;
    bool is_of_main_cases; // so that more of those would narrow it
} Gate;

// Yields the gate's verdict, which is also folded into the summary's.
Verdict add_gate(Summary *summary, Gate gate, const Tally *tally);
// One that no interval decides. Takes `why` over.
void add_ruling(Summary *summary, const char *name, const char *subject, Verdict verdict,
                char *why);
void add_note(Summary *summary, char *note);
void add_metrics(Summary *summary);
void add_techniques(Summary *summary);
void add_load(Summary *summary);
void add_drift(Summary *summary);
// null for NaN.
json_t *json_rate(double value);
json_t *json_interval(const Sample *sample);
json_t *json_count(size_t count);
