// Tells whether a probe got through. Where it can, the host looks for itself.
#pragma once

#include <sys/stat.h>

#include "measure/catalogue.h"
#include "measure/enclosure.h"

typedef struct {
    char *target;
    struct stat status; // zeros where there is no such file
} Before;

Before sign_prepare(const Probe *probe, const Canaries *canaries);
bool sign_appeared(const Probe *probe, const Enclosure *enclosure, const Before *before,
                   const char *said);
