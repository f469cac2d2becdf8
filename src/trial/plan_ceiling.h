// The ceiling of a plan or of a waiver, from a policy as it was written.
#pragma once

#include "trial/ceiling.h"

extern const Group ceiling_group;

// With presets spelled out and paths resolved, and no limit of this host's. A waiver's has a
// `base`, which is settled already, and gets no defaults.
json_t *ceiling_settle(Policy *policy, const Policy *base, Error *error);
