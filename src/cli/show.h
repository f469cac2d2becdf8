// What the parts of `cloche show` share.
#pragma once

#include "record/json.h"

// Takes `text` over, and prints nothing if it is empty.
void print_line(const char *label, char *text);
// The first few different lines. `describe` may yield NULL.
void print_distinct(const char *label, const json_t *items, char *(*describe)(const json_t *));
void print_network(const json_t *summary);
void print_programs(const json_t *summary);
void print_activity(const json_t *summary);
void print_evaluation(const json_t *summary);

// NULL unless it is the sealed record of a claim, a measurement or a trial's report.
json_t *read_result(int folder, const json_t *summary);
const char *result_outcome(const json_t *summary, const json_t *result);
// NULL for any other kind.
char *claim_headline(const json_t *summary, const json_t *result);
void print_result_of(const json_t *summary, const json_t *result);
