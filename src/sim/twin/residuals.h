// How far the plant's outputs lie from the measured ones, in constant memory.
#pragma once

#include "sim/twin/recording.h"

typedef struct Residuals Residuals;

// `first` is the first row to be scored. Each row's values are also added to `hash`.
Residuals *residuals_create(const Rig *rig, const Recording *recording, int64_t first,
                            Sha256 *hash);
// For each row in turn. `real` and `simulated` have all the outputs; `real` is NULL in a gap.
void residuals_add(Residuals *residuals, const double *real, const double *simulated);
// A PART of the result. It frees them.
json_t *residuals_end(Residuals *residuals, const char *file, const Bindings *max_rmse);
