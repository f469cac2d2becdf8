// The options of `cloche verify`, which cloche reads for a record and cloche-lab for a bundle.
#pragma once

#include "config/field.h"

typedef struct {
    Strings keys, checkpoints, overseers; // paths
    int weaker;
    bool json;
} VerifyOptions;

#define CHECKPOINT_HELP "a bundle's ledger must extend this checkpoint, which you kept"
#define OVERSEER_HELP "a bundle's trials must be overseen by this public key"

extern const Field verify_fields[];

// Whether an operand stands for a bundle, and not for a run.
bool names_bundle(const char *operand);
bool check_no_bundle_options(const VerifyOptions *options, const char *operand, Error *error);
