// Samples of what a sandbox uses. A long run gets them ever more seldom.
#pragma once

#include "observe/journal.h"
#include "observe/processes.h"

typedef struct {
    int init_io; // it also counts every process that init has reaped
    Traffic baseline;
    Traffic total;
    int64_t count;
    int64_t next;
} Sampler;

// While init is still the caller's to look at.
void sampler_open(Sampler *sampler, pid_t init);
// What set-up read and wrote is not the workload's.
void sampler_start(Sampler *sampler);
void sampler_take(Sampler *sampler, int proc, int64_t disk, Journal *journal);
// Once every process is reaped, and before init is.
void sampler_finish(Sampler *sampler);
