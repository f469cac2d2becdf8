// Reads a record's events in constant memory, and works out what their seal must say.
#pragma once

#include "record/digest.h"

typedef struct {
    uint64_t count;
    Digest root, digest;
    uint64_t first_stray; // the first line that is no JSON object with the right `seq`, or 0
} Tally;

// `fd` is the folder's EVENTS_FILE, a plain file of that size.
bool tally_events(int folder, int fd, int64_t size, Tally *tally, Error *error);
