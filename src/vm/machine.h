// The plan of a virtual machine: which kernel it boots, how large it is, and QEMU's command line.
#pragma once

#include "jail/cgroup.h"
#include "jail/view.h"
#include "record/digest.h"
#include "vm/blueprint.h"
#include "vm/kernel.h"

#define ACCELERATOR_VARIABLE "CLOCHE_ACCELERATOR"

typedef struct {
    char *qemu;
    char *guest_program;
    Kernel kernel;
    Digest kernel_digest; // once it is loaded
    bool has_kvm;
    bool is_emulation_chosen;
    char why_emulated[200];
    const char *extra_options; // the caller's, for the kernel; or NULL
    int64_t memory;            // the guest's, its kernel's share included
    int processors;
    bool has_network;
} Machine;

bool machine_plan(Machine *machine, const Policy *policy, const View *view, Error *error);
// What the sandbox around QEMU is held to. The guest's kernel holds the workload to the policy.
CgroupLimits machine_limits(const Machine *machine, const Policy *policy);
Strings machine_command(const Machine *machine);
void machine_free(Machine *machine);
