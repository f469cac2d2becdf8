// What to do about an attempt. Nothing here does I/O.
#pragma once

#include "chat/attempt.h"
#include "chat/client.h"

typedef struct {
    const Api *endpoint;
    bool has_succeeded; // the service, on any thread
    bool is_under_load;
    int64_t failures, throttles; // of this request so far
} Tries;

typedef struct {
    AskResult result; // unless it retries
    bool retries;
    bool holds_all; // the wait is for every thread
    int64_t wait;
} NextStep;

// Counts the attempt in `tries`. `chance`, from 0 to 1, is for jitter. Fills in `error` for a
// failure that is final.
NextStep step_after(const Attempt *attempt, Tries *tries, double chance, Error *error);
// Whether the server does not know the parameter `name`.
bool rejects_parameter(const Attempt *attempt, const char *name);
// From the headers retry-after-ms and Retry-After, either of which may be NULL. 0 for no wait.
int64_t wait_asked(const char *milliseconds, const char *seconds_or_date, int64_t wall_time);
