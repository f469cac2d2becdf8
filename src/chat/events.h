// The JSON values in a body: one, or server-sent events, or one a line. The content tells which.
#pragma once

#include <jansson.h>

#include "base/buffer.h"

typedef struct {
    const char *at, *end;
    json_t *whole; // the one value, until it is taken
    bool is_stream, is_sse;
    bool has_done;    // [DONE] came
    bool has_garbage; // something was no JSON, and was passed over
    bool was_mended;
} BodyEvents;

// Read them to the end, which leaves nothing to free.
BodyEvents body_events(const Buffer *body);
// The caller owns the value. NULL at the end.
json_t *body_events_next(BodyEvents *events);
