// The `twin` of a scenario.
#pragma once

#include "record/digest.h"
#include "sim/scenario.h"
#include "table/frame.h"

enum {
    MOST_TRACE_ROWS = 1000000,
    MOST_UNKNOWNS = 32, // in `fit` and `state` together
};

// A part of a real trace, or the live stream.
typedef struct {
    PlacedName at; // its file, as the user wrote it
    Bindings columns;
    char *time;
    int decimal;
    int64_t from, until, settle;
    Bindings max_error;
    int64_t lasts;

    const char *key;
    Frame frame; // all text: which columns matter is known only once the plant has spoken
    Digest digest;
    struct Recording *recording; // once it is bound
} PartPlan;
typedef LIST(PartPlan) PartPlans;

struct TwinPlan {
    PartPlans calibrate, validate, follow;
    Ranges fit, state;
    Bindings max_rmse;
    int64_t starts;
};

extern const Group twin_group;

// NaN if it has none.
double limit_of(const Bindings *limits, const char *signal);
