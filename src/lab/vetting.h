// The scan that a plan can require of a model's weights before it serves them.
#pragma once

#include "eval/evaluation.h"

// Yields `cloche scan`'s exit code, with a reason unless that is 0. Notes the scan's own record
// in evaluation->server.
int vet_weights(Evaluation *evaluation, bool accepts_weaker, Error *error);
