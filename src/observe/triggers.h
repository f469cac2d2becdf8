// The policy's `when` rules, each with its count of the events that matched.
#pragma once

#include "policy/oversight.h"
#include "record/json.h"

typedef struct {
    const Trigger *trigger;
    int64_t matches; // since it last fired
    int64_t *times;  // of the last `over` of them, in a ring; only with `within`
} ArmedTrigger;

typedef LIST(ArmedTrigger) Triggers;

// What the policy alone cannot tell.
bool triggers_check(const Oversight *oversight, Error *error);
void triggers_open(Triggers *triggers, const Oversight *oversight);
bool triggers_await(const Triggers *triggers, const char *type);
// Why it fires on this event, or NULL.
char *trigger_try(ArmedTrigger *armed, const char *type, const json_t *fields);
void triggers_close(Triggers *triggers);
