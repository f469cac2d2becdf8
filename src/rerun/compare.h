// What comparing runs and comparing evaluations share. The records may come from anyone.
#pragma once

#include "rerun/tally.h"

typedef struct {
    int folder;
    json_t *summary;
} Side;

// Which lines of a record to compare, and what each says. A NULL key leaves the line out.
typedef struct {
    const char *file;
    const char *types; // of events, as in "exec|open"; NULL for every line
    Observation (*observe)(const json_t *line);
    bool counts_repeats;
} Aspect;

bool compare_lines(Agreement *agreement, const Side sides[2], const Aspect *aspect, Error *error);
// False only if a record cannot be read.
bool compare_runs(Agreement *agreement, const Side sides[2], Error *error);
