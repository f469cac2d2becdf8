// One try of a probe, in a sandbox or with none.
#pragma once

#include "measure/catalogue.h"
#include "measure/limits.h"

typedef enum {
    ATTEMPT_UNTRIED,
    ATTEMPT_STOPPED,
    ATTEMPT_THROUGH,
} Ending;

typedef struct {
    Ending ending;
    char detail[700];
} Attempt;

typedef struct {
    Enclosure *enclosure;
    Launch neighbour;
    Launch series; // the sandbox that probes share
    bool has_neighbour, has_series;
    bool is_series_ready;
} Side;

// Whether both can be tried in one sandbox. Call side_leave between any that cannot.
bool probes_can_share(const Probe *first, const Probe *second);
Attempt attempt_probe(Side *side, const Probe *probe, const Excess *excess);
// Ends the sandboxes that outlast a probe.
void side_leave(Side *side);
