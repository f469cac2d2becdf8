// What each plant gives the FMI layer. All its variables are doubles in one array, where a value
// reference is an index.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_VARIABLES = 32
};

typedef enum {
    INDEPENDENT,
    INPUT,
    OUTPUT,
    LOCAL,
    PARAMETER,
} Causality;

typedef struct {
    const char *name;
    Causality causality;
    double start, least, most;
} Variable;

// describe.py makes these three from the plant's modelDescription.xml.
extern const char plant_token[];
extern const Variable plant_variables[];
extern const size_t plant_variable_count;

extern const double plant_substep; // the longest, in seconds

// Sets the state from the parameters.
void plant_start(double *values);
void plant_advance(double *values, double seconds);
// Sets the outputs that follow from the state.
void plant_observe(double *values);
