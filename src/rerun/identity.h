// What an evaluation tested, with what, and under which policy. Running it again with another
// seed, at another speed or in another folder changes none of the first two.
#pragma once

#include "eval/evaluation.h"

// The start event's `subject` and, if the system or its shell has a sandbox, `policy`.
json_t *evaluation_identity(const Evaluation *evaluation, bool accepts_weaker, Error *error);
