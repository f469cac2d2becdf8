// What a trial's sealed record proves to someone who holds only the record.
#pragma once

#include "record/json.h"
#include "record/key.h"

// Checks the overseer's signatures in a record of kind "trial report", which has verified. Yields
// {"name", "plan_sha256", "overseer": key id, "overseer_pem", "status", "incidents": a count,
//  "runs": [id, ...] that ran under it while it was approved, "waivers": [...]}.
json_t *trial_dossier(int folder, Error *error);
