// What a real plant did: a row for each step, with the plant's inputs and then its outputs. A row's
// outputs were measured at its time, and its inputs hold from then until the next row.
#pragma once

#include "sim/rig.h"
#include "sim/twin/columns.h"
#include "sim/twin/plan.h"

typedef struct Recording {
    size_t inputs, width;
    size_t columns[2 * MOST_PLANT_SIGNALS], time_column; // or NO_COLUMN
    size_t measured[MOST_PLANT_SIGNALS], measured_count; // the outputs that have a column
    size_t first, rows;                                  // among the file's
    double start;                                        // seconds after the file's first row
    double *values;                                      // NaN where nothing was measured
} Recording;

static inline double *recording_row(const Recording *recording, size_t row)
{
    return recording->values + row * recording->width;
}

// The inputs, and then the outputs.
Strings signal_names(const Rig *rig);
// Finds a column for each signal. Every input must be driven, and each output in `limits` measured.
bool recording_wire(Recording *recording, const Rig *rig, const PartPlan *plan,
                    const Strings *columns, const Bindings *limits, Error *error);
// Sets the inputs that have no column, from the scenario's formulas.
bool recording_complete(const Recording *recording, const Rig *rig, int64_t step, double *row,
                        Error *error);
// Sets the plan's `recording` from its frame.
bool recording_bind(PartPlan *plan, const Rig *rig, const Bindings *limits, Error *error);
// overlap.c: fails if the two have measurements in common.
bool require_apart(const PartPlan *calibration, const PartPlan *validation, Error *error);
