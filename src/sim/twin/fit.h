// Bounded least squares on a plant's parameters.
#pragma once

#include "sim/twin/recording.h"

// For rows x signals x unknowns, which is the size of the Jacobian.
#define LARGEST_FIT 50000000

typedef struct {
    const Range *range;
    size_t place; // among the plant's parameters
} Unknown;

typedef struct {
    Unknown items[MOST_UNKNOWNS];
    size_t count;
} Unknowns;

bool unknowns_add(Unknowns *unknowns, const Rig *rig, const Ranges *ranges, const char *key,
                  Error *error);
// Whether there are enough measurements for so many unknowns, and not too many.
bool fit_check_size(size_t rows, size_t signals, size_t unknowns, Error *error);
// Fits to the rows from `first` up to `end`. `parameters`, which is as for plant_reset, gives the
// first start, and gets the result. It fails if it is stopped, or the plant fails at every start.
bool fit(Rig *rig, const Recording *recording, size_t first, size_t end, const Unknowns *unknowns,
         double *parameters, Error *error);
// Fits the twin's `state`, if it has one, to the first `rows`.
bool fit_state(Rig *rig, const Recording *recording, size_t rows, double *parameters, Error *error);
bool is_at_bound(const Range *range, double value);
// The twin's `state` in `parameters`, by name.
json_t *describe_state(const Rig *rig, const double *parameters);
