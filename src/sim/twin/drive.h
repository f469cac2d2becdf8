// Runs the plant free: it gets a recording's inputs, and never sees what was measured.
#pragma once

#include "sim/twin/recording.h"

typedef void OutputSeer(size_t row, const double *outputs, void *context);

// These two are as plant_reset and plant_take, but it is a failure for the plant to be done while
// steps are left. The seed is fixed, so that the scenario's changes no calibration.
bool drive_begin(Rig *rig, const double *parameters, int64_t steps, double *outputs, Error *error);
bool drive_take(Rig *rig, double *outputs, bool is_last, Error *error);
// Over the first `rows`.
bool drive(Rig *rig, const Recording *recording, size_t rows, const double *parameters,
           OutputSeer *see, void *context, Error *error);
