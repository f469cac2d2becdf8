// Prepares a policy to serve an earlier run's exchanges.
#pragma once

#include "policy/policy.h"
#include "record/state.h"

// Verifies that run's record, takes over its hosts, rules and placeholders, and leaves the record's
// folder in the policy. Call it before policy_settle.
bool replay_adopt(const State *state, Policy *policy, Error *error);
