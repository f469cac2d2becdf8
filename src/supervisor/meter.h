// Measures what a sandbox uses, and holds the limits that the kernel does not.
#pragma once

#include "jail/cgroup.h"
#include "jail/handover.h"
#include "policy/policy.h"
#include "supervisor/disk.h"

typedef struct {
    const Policy *policy;
    CgroupLimits limits; // the policy's, with room for init or for QEMU
    const Cgroup *cgroup;
    bool has_many_users; // without a cgroup, the kernel counts each one's processes apart
    int storage;         // the sandbox's tmpfs
    int proc;            // its /proc
    int64_t storage_baseline;
    DiskWatch disks;
    int64_t next_check;
    // polled processor time
    int64_t last_check;
    int64_t cpu_time;
    int64_t cpu_debt;
    bool must_rest; // every process should be stopped until the next check
    // results
    int64_t memory_peak;
    int64_t disk_used; // at the last check
    int64_t disk_peak;
    unsigned reached; // Limit bits
} Meter;

void meter_start(Meter *meter);
// Returns the limit that must end the run, if any. Call it when `next_check` has come.
Limit meter_check(Meter *meter);
// A last look, once every process has ended. Returns a limit that should have ended the run.
Limit meter_finish(Meter *meter);
void meter_close(Meter *meter);
