// Signals grouped by type, so that one call sets or gets all of a type.
#pragma once

#include "fmu/signals.h"

// Ties one of a group's values to its place among the conductor's doubles.
typedef struct {
    size_t slot, place;
} Link;

typedef struct {
    Type type;
    LIST(uint32_t) references;
    void *values; // in the model's own type; an array takes several
    size_t value_count;
    LIST(Link) links;
    const Variable *last;
} TypeGroup;

typedef LIST(TypeGroup) Batch;

// Elements of an array that are never added keep their start values.
void batch_add(Batch *batch, const Signal *signal, size_t place);
Batch batch_of(const SignalList *signals);
void batch_free(Batch *batch);

// A whole number or a Boolean gets the nearest value that it can hold.
void group_load(TypeGroup *group, const double *from);
void group_unload(const TypeGroup *group, double *to);
