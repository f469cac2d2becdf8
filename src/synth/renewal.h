// The columns of a table that say who a row is about. They are made anew, and never learnt from.
#pragma once

#include "pii/pii.h"
#include "synth/likeness.h"

#define RENEWALS "learnt|personal|identifier|free text"
typedef enum {
    RENEW_NOT,
    RENEW_PERSONAL,
    RENEW_IDENTIFIER,
    RENEW_FREE_TEXT,
} RenewalKind;

typedef struct {
    RenewalKind kind;
    const Column *column;
    size_t rows;
    PiiType type;
    bool repeats; // as a key into another table does
    char *prefix; // that all its values share
    int width;    // of the number after that
    uint64_t first;
} Renewal;

Renewal renewal_for(const Column *column, const Likeness *likeness, bool is_asked_for,
                    PiiFinder *finder);
// NULL for a value that is missing.
char *renewal_make(const Renewal *renewal, uint64_t seed, size_t row);
