// The options of `cloche verify`, which cloche reads for a record and cloche-lab for a bundle.
#pragma once

#include "config/field.h"

typedef struct {
    Strings keys, checkpoints, overseers; // paths
    int weaker;
    bool json;
} VerifyOptions;

extern const Field verify_fields[];

// Whether an operand stands for a bundle, and not for a run.
bool names_bundle(const char *operand);
