// A digital twin: the plant, driven by a real trace, and compared with it.
#pragma once

#include "sim/rig.h"
#include "sim/twin/plan.h"

// In the keeper, before anything runs: reads the traces. `inputs` gets each file's path. `follows`
// is set under --follow, whose stream is the conductor's standard input.
bool twin_load(Scenario *scenario, bool follows, Strings *inputs, Error *error);
void twin_unload(Scenario *scenario);
// In the conductor, before the run: checks the twin's names against the plant's.
bool twin_bind(Rig *rig, Error *error);
// The result's `twin`: an outcome with a `trace_digest`. It sets the rig's `calibrated`, and gives
// those as `parameters`.
json_t *twin_study(Rig *rig, bool follows, Error *error);
