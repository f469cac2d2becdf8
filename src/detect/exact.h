// Finds known values: canaries and secrets.
#pragma once

#include "detect/view.h"

enum {
    OPENING_HASH_BITS = 16
};

typedef struct ExactValue {
    uint8_t *bytes;
    size_t length;
    FindingKind kind;
    bool plus_for_space;
    const struct ExactValue *prefix; // the longest other value that this one starts with
} ExactValue;

typedef struct {
    LIST(ExactValue) values;
    uint8_t openings[(1 << OPENING_HASH_BITS) / 8]; // a bit for each value's first four bytes
} ExactValues;

// `texts` may be NULL. Fails for one shorter than SHORTEST_EXACT_VALUE.
bool exact_values_add(ExactValues *exact, FindingKind kind, const Strings *texts, Error *error);
// Comes after the last addition.
void exact_values_index(ExactValues *exact);
void exact_values_free(ExactValues *exact);

void find_exact_values(const View *view, const ExactValues *exact);
