// A folder for the files of the steward's chores. It lies outside the state folder, since an
// evaluation's sandboxes are shown some of them.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    char *path;
    int folder; // locked while its steward lives
} Scratch;

// It also removes those that dead stewards left.
bool scratch_open(Scratch *scratch, Error *error);
// One with no name, or -1.
int scratch_file(const Scratch *scratch);
// The chore makes this folder, if it needs one.
char *scratch_job_path(const Scratch *scratch, uint64_t serial);
void scratch_clear_job(const Scratch *scratch, uint64_t serial);
void scratch_close(Scratch *scratch);
