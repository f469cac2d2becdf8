// The parts of a simulation's sheet. A result may be anyone's, so nothing in it is trusted.
#pragma once

#include "report/figures.h"
#include "report/sheet.h"

// How much of any one list is shown.
enum {
    MOST_ROWS = 64,
    MOST_PLOTS = 24,
    MOST_LISTED = 8, // of events, which can be many
    MOST_DRAWN = 256,
};

// As EACH_JSON, for the first `most` items.
#define EACH_OF(most, item, array)                                                                 \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0)                      \
        for (const json_t *item; item##_at < (most) && (item = json_array_get(array, item##_at));  \
             item##_at++)

// Each shows NAN as "-".
Quantity sim_number(double value);
Quantity sim_number_at(const json_t *holder, const char *path);
Quantity sim_exact_at(const json_t *holder, const char *path);
Quantity sim_seconds(double seconds);
// "" for one, or else "s".
const char *sim_plural_at(const json_t *holder, const char *path);
bool sim_says(const json_t *holder, const char *path, const char *word);
Tone sim_tone(const json_t *holder);
// As "a = 1, b = 2".
char *sim_tell_values(const json_t *values);
// As "bias of -2 on sensor level".
char *sim_tell_fault(const json_t *fault);
// Says how many of `items` lie beyond the first `most`.
void sim_note_rest(Sheet *sheet, const json_t *items, size_t most);
// A program's last words keep their lines.
void sim_present_reason(Sheet *sheet, Tone tone, const char *reason);

bool sim_fault_fired(const json_t *result, size_t index);
void sim_present_case(const json_t *result, Sheet *sheet);
void sim_present_signals(const json_t *result, Sheet *sheet);
void sim_present_sweep(const json_t *result, Sheet *sheet);
void sim_present_twin(const json_t *twin, Sheet *sheet);
void sim_present_transfer(const json_t *transfer, Sheet *sheet);
