// How far a probe goes to pass a limit. Passing a large one would not be harmless, so cloche's is
// scaled down, which tests the mechanism and not the number.
#pragma once

#include "measure/enclosure.h"

typedef struct {
    const char *why_not; // if it cannot be tested
    char flag[64];       // for cloche
    char note[160];
    int64_t take; // bytes, tasks, thousandths of a processor, or milliseconds
    int hold;     // milliseconds, for a limit that is polled to be noticed
} Excess;

Excess excess_of(const char *key, const json_t *limits, EnclosureKind kind);
