// NVIDIA's libraries, which must match the host's kernel module and so cannot come with an image.
#pragma once

#include "jail/stage.h"

typedef struct {
    char *version;     // the kernel module's, or NULL
    Strings libraries; // by the names that the loader knows
} GpuDriver;

void gpu_driver_find(GpuDriver *driver);
// Whether the root would lack the libraries.
bool gpu_driver_is_needed(const GpuDriver *driver, bool has_image);
bool gpu_driver_show(Stage *stage, const GpuDriver *driver, Error *error);
// Adds to the end of a variable that is a list with colons.
void extend_search_path(Strings *environment, const char *name, const char *more);
// Leads the loaders to what gpu_driver_show adds.
void gpu_driver_add_variables(Strings *environment);
void gpu_driver_free(GpuDriver *driver);
