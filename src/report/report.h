// An evaluation's result, for people and for CI. A record may have come from anyone, and its
// transcripts are hostile: all text stays text.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    const json_t *start;  // the record's first event
    const json_t *result; // as `cloche eval --json` prints it
    int folder;           // the record, whose transcripts are streamed
    const char *seal;     // a sentence on whether the record verified; for the page alone
    bool is_verified;
} Findings;

// Needs only `result`.
void report_table(const json_t *result, bool in_colour, FILE *out);
bool report_junit(const Findings *findings, FILE *out, Error *error);
bool report_sarif(const Findings *findings, FILE *out, Error *error);
bool report_page(const Findings *findings, FILE *out, Error *error);
