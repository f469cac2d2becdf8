// E2B's API, as web/e2b.yaml describes it: its control plane, envd, and the code interpreter.
#pragma once

#include "http/request.h"

// It switches SDK features on, so it claims only what is built.
#define ENVD_VERSION "0.6.4"

extern const Operation e2b_sandbox_operations[], e2b_listing_operations[], e2b_metric_operations[],
    e2b_process_operations[], e2b_file_operations[], e2b_upload_operations[],
    e2b_watch_operations[], e2b_code_operations[];

// sandboxes.c
// The one that the path's `id` names, or NULL.
Box *box_named(const Request *request, Error *error);
json_t *e2b_describe(Box *box);
int64_t e2b_processors(const Box *box);

// files.c: one of an errand's entries, as an EntryInfo.
json_t *e2b_entry(const json_t *entry);

// streams.c: the time that a Connect stream keeps.
typedef struct {
    int64_t period;   // between signs of life
    int64_t deadline; // 0 for none
} Rhythm;

Rhythm rhythm_of(const Request *request);
// When to stop waiting.
int64_t rhythm_next(const Rhythm *rhythm);
// Takes over from a wait that failed: it sends `keepalive`, which it takes over, or ends the
// stream.
StreamStep rhythm_break(const Rhythm *rhythm, const Error *error, json_t *keepalive, Buffer *out);
