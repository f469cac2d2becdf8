// What cloche puts into a simulation's sandboxes. It hands in nothing of the operator's, so it
// needs no grant.
#pragma once

#include "trial/ceiling.h"

// As ceiling_form, without those.
json_t *form_without_fittings(const Policy *policy);
