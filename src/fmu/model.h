// One instance of an FMU at a time, whichever version of FMI it has. After a failure it takes no
// further call.
#pragma once

#include "fmu/batch.h"
#include "fmu/library.h"

typedef struct {
    const Description *description;
    Library library;
    char *resources; // as that version of FMI wants the folder named
    void *instance;
    double step;
    bool is_done; // it has ended the run itself
} Model;

// `folder` is absolute, and holds the unpacked FMU.
bool model_load(Model *model, const Description *description, const char *folder, Error *error);
// Frees any instance, and makes a new one that waits for its parameters.
bool model_renew(Model *model, Error *error);
bool model_initialize(Model *model, double step, double duration, Error *error);
bool model_set(Model *model, Batch *batch, const double *values, Error *error);
bool model_get(Model *model, Batch *batch, double *values, Error *error);
bool model_step(Model *model, double time, Error *error);
void model_end_run(Model *model);
void model_free(Model *model);
