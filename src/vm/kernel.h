// Finds an installed kernel that a guest can boot, and the modules that it has to load.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define KERNEL_VARIABLE "CLOCHE_KERNEL"
#define KERNEL_OPTIONS_VARIABLE "CLOCHE_KERNEL_OPTIONS"

typedef struct {
    char *path;
    char *release;
    Strings modules; // files, each after those that it needs
} Kernel;

// The one that the variable names, or else the newest in /boot that will do.
bool kernel_find(Kernel *kernel, bool with_network, Error *error);
void kernel_free(Kernel *kernel);
