// The parts of a claim's page. Each reads a result that may come from anyone.
#pragma once

#include "report/figures.h"
#include "report/sheet.h"

#define MAPPING_HEADING "Law and catalogues"

// Words that a result uses, and how each is shown. The last, with no word, is for any other.
typedef struct {
    const char *word;
    const char *shown;
    Tone tone;
} Term;
const Term *term_of(const Term *terms, const char *word);
void put_term(Sheet *sheet, const Term *terms, const char *word);
// From the latest cell to a run's row among the evidence, by its number there.
void link_run(Sheet *sheet, const json_t *result, const char *id);
void link_runs(Sheet *sheet, const json_t *result, const json_t *runs);
// "1 run" or "2 runs".
Quantity count_of(size_t count, const char *noun);

// An unknown grade is absent, so that it never looks good.
Heat heat_of(const json_t *holder);
const char *heat_word(Heat heat);
// Whether a claim's or a stage's grade is raised by declarations, or held down by them alone.
bool is_set_by_declarations(const json_t *holder);
// Marked if it is declared.
void put_grade(Sheet *sheet, const json_t *dimension);

void present_stages(const json_t *result, Sheet *sheet);
void present_bottlenecks(const json_t *result, Sheet *sheet);
void present_narrower(const json_t *result, Sheet *sheet);
void present_heat_map(const json_t *result, Sheet *sheet);
void present_reasons(const json_t *result, Sheet *sheet);

// Those that are not `supporting`.
size_t count_uncounted(const json_t *result);
size_t count_unpassed(const json_t *runs);
void present_uncounted(const json_t *result, Sheet *sheet);
void present_evidence(const json_t *result, Sheet *sheet);
void present_runs_left_out(const json_t *result, size_t most, Sheet *sheet);
void present_left_out(const json_t *result, Sheet *sheet);
void present_ledger_problem(const json_t *result, Sheet *sheet);
void present_ledger(const json_t *result, Sheet *sheet);

void present_boundary(const json_t *result, Sheet *sheet);
void present_archetypes(const json_t *result, Sheet *sheet);
void present_threats(const json_t *result, Sheet *sheet);
// With no `result`, it is of one record, and the points that it does not bear on are only named.
void present_mapping(const json_t *result, const json_t *mapping, Sheet *sheet);
