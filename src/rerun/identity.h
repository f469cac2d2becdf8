// What an evaluation tested, with what, and under which policy. Running it again with another
// seed, at another speed or in another folder changes none of the first two.
#pragma once

#include "eval/evaluation.h"

// The start event's `subject` and, if the system or its shell has a sandbox, `policy` with any
// `image` and `machine`. `images` has the digest of each image that any of its sandboxes names.
json_t *evaluation_identity(const State *state, const Evaluation *evaluation, bool accepts_weaker,
                            Error *error);
