// What `cloche doctor` says of the kinds of sandbox that a run has only if it asks.
#pragma once

#include "record/json.h"

// Adds each as a control, with its remedy.
void doctor_add_options(json_t *controls);
