// Sums up the sandboxes that held the system under test or its shell, for the `sandboxes` event.
#pragma once

#include <jansson.h>

json_t *sandboxes_none(void);
// `events` are one sandbox's.
void sandboxes_add(json_t *sum, const json_t *events);
// Those of one line of the transcripts, which may have come from an earlier record.
void sandboxes_add_attempt(json_t *sum, const json_t *transcript);
