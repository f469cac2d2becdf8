// Which of a model's variables the conductor sees, and in what order.
#pragma once

#include "fmu/description.h"
#include "record/json.h"

// A scalar, or one element of an array.
typedef struct {
    char *name;
    const Variable *variable;
    size_t element;
    double start;
} Signal;

typedef LIST(Signal) SignalList;

typedef struct {
    SignalList inputs, outputs, parameters;
} Signals;

// `exposed` ends with NULL.
bool signals_choose(Signals *signals, const Description *description, char *const *exposed,
                    Error *error);
json_t *signals_hello(const Signals *signals, const Description *description);
void signals_free(Signals *signals);
