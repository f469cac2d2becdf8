// Counts what two records have in common, and puts the first differences into words.
#pragma once

#include "record/json.h"

typedef struct {
    size_t compared, same;
    json_t *differences, *aspects, *not_compared;
} Agreement;

// One thing that a record says: its `value` is compared with that of the same `key` in the other.
typedef struct {
    char *key;
    char *value; // NULL where there is nothing to compare but that it happened
    size_t count;
} Observation;

typedef LIST(Observation) Observations;

Agreement agreement_begin(void);
// Lists `aspect` as compared or as not, and yields `is_recorded`.
bool agreement_covers(Agreement *agreement, const char *aspect, bool is_recorded);
// Takes over `difference`, which is NULL if the two are the same.
void agreement_count(Agreement *agreement, char *difference);
// Takes over `reason`, which is no fact's and is not counted.
void agreement_object(Agreement *agreement, char *reason);
// Sorts both lists. With `counts_repeats`, how often a key occurs must be the same too.
void agreement_match(Agreement *agreement, Observations *first, Observations *second,
                     bool counts_repeats);
// Takes the agreement over.
json_t *agreement_end(Agreement *agreement, bool agrees);
void observations_free(Observations *observations);
