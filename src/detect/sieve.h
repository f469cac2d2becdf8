// Runs detect_encoded over a stream in bounded memory, with the same findings however it is cut.
#pragma once

#include "base/buffer.h"
#include "detect/detect.h"

// Once a search is over, each finding that starts before the last SIEVE_REACH bytes was reported.
// So a filter that holds that much back lets no part of a finding through.
#define SIEVE_REACH (4 * KIB)

typedef struct {
    Detector *detector;
    unsigned kinds;
    FindingVisitor *visit; // offsets count from the stream's start
    void *context;
    // The rest starts as zeros.
    Buffer window;
    size_t window_start;
    size_t searched;                    // the blocks before this are done with
    size_t settled;                     // where the stream was last whole
    size_t covered[FINDING_KIND_COUNT]; // the end of each kind's last finding
    unsigned char *reported;            // by offset % SIEVE_REACH: kinds reported to start there
    bool stopped;                       // by the visitor, for good
} Sieve;

// Searches at each call, so the caller gathers small pieces first. `settle` says that what came so
// far is whole, as at the end of a body or message; more may still follow, and is joined to it.
void sieve_add(Sieve *sieve, const char *bytes, size_t length, bool settle);
void sieve_free(Sieve *sieve);
