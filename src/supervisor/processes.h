// Sums over a sandbox's processes, read from its own /proc.
#pragma once

#include <stdint.h>

typedef struct {
    int64_t tasks;
    int64_t cpu_time; // of those that have ended too
    int64_t resident; // counts shared pages once for each process, so it is an upper bound
    int64_t anonymous;
} ProcessTotals;

ProcessTotals processes_sample(int proc);
// Slower and exact: private memory, and mapped shared memory, each page counted once.
void processes_weigh(int proc, int64_t *anonymous, int64_t *shared);
// The room taken by open memory files, as made with memfd_create.
int64_t processes_memory_files(int proc);
