// Runs the twin beside live telemetry.
#pragma once

#include "sim/twin/recording.h"

// Until the stream ends or a person stops it. Sets the result's `follow`, and lowers its verdict.
void follow_stream(Rig *rig, const PartPlan *plan, Sha256 *hash, json_t *result);
