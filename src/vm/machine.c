#include "vm/machine.h"

#include <errno.h>
#include <linux/kvm.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "config/field.h"
#include "policy/reach.h"

#ifdef __x86_64__
#define QEMU_NAME "qemu-system-x86_64"
#define QEMU_PACKAGE "qemu-system-x86"
#else
#define QEMU_NAME "qemu-system-aarch64"
#define QEMU_PACKAGE "qemu-system-arm"
#endif

#define KERNELS_SHARE ((int64_t)(192 * MIB))
#define QEMUS_SHARE ((int64_t)(384 * MIB)) // with the code that it translates
enum {
    BYTES_FOR_EACH_OF_BOOKKEEPING = 32,
    QEMUS_THREADS = 80, // those that serve files, and a few more
    MOST_PROCESSORS = 64,
    MOST_EMULATED_PROCESSORS = 4,
};

// Its sandbox sees no other programs than the system's.
static bool find_qemu(Machine *machine, Error *error)
{
    static const char *const places[] = {"/usr/local/bin/" QEMU_NAME, "/usr/bin/" QEMU_NAME};
    for (size_t i = 0; i < COUNT(places) && !machine->qemu; i++)
        if (access(places[i], X_OK) == 0)
            machine->qemu = copy_text(places[i]);
    return machine->qemu || fail(error, "a virtual machine needs " QEMU_NAME
                                        "; run: sudo apt-get install " QEMU_PACKAGE);
}

// Only making a machine shows that no other hypervisor holds the processor.
static void try_kvm(Machine *machine)
{
    AUTO_CLOSE int kvm = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int trial = kvm < 0 ? -1 : (int)TEMP_FAILURE_RETRY(ioctl(kvm, KVM_CREATE_VM, 0));
    machine->has_kvm = trial >= 0;
    snprintf(machine->why_emulated, sizeof machine->why_emulated, "%s",
             errno == ENOENT   ? "this host has no " KVM_DEVICE
             : errno == EACCES ? "you may not open " KVM_DEVICE
                               : KVM_DEVICE " cannot make a machine");
}

static bool choose_accelerator(Machine *machine, Error *error)
{
    enum {
        AUTO = 1,
        KVM,
        EMULATION
    };
    const char *wish = getenv(ACCELERATOR_VARIABLE);
    int choice = wish && *wish ? choice_find("auto|kvm|emulation", wish, error) : AUTO;
    if (!choice)
        return fail_within(error, ACCELERATOR_VARIABLE);
    machine->is_emulation_chosen = choice == EMULATION;
    if (machine->is_emulation_chosen)
        snprintf(machine->why_emulated, sizeof machine->why_emulated,
                 ACCELERATOR_VARIABLE " asks for it");
    else
        try_kvm(machine);
    return choice != KVM || machine->has_kvm ||
           fail(error, ACCELERATOR_VARIABLE " demands KVM, but %s; unset it to emulate instead",
                machine->why_emulated);
}

static int count_processors(const Machine *machine, const Policy *policy)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    int64_t most = policy->cpus       ? (policy->cpus + 999) / 1000
                   : machine->has_kvm ? MOST_PROCESSORS
                                      : MOST_EMULATED_PROCESSORS;
    most = most < MOST_PROCESSORS ? most : MOST_PROCESSORS;
    return count < most ? count : (int)most;
}

static bool check_shares(const View *view, Error *error)
{
    EACH (share, &view->shares)
        if (!S_ISDIR(share->status.st_mode) && !S_ISREG(share->status.st_mode))
            return fail(error,
                        "%s is a socket, pipe or device, which cannot be shared with a virtual "
                        "machine; use --host-port, or --isolation process",
                        share->source);
    return true;
}

// Both faults are named at once, so that one install mends them.
static bool find_parts(Machine *machine, Error *error)
{
    Error second;
    bool has_qemu = find_qemu(machine, error);
    bool has_kernel =
        kernel_find(&machine->kernel, machine->has_network, has_qemu ? error : &second);
    if (!has_qemu && !has_kernel)
        error_append(error, "\n%s", second.text);
    return has_qemu && has_kernel;
}

bool machine_plan(Machine *machine, const Policy *policy, const View *view, Error *error)
{
    machine->has_network = network_needs_gate(&policy->network);
    if (!check_shares(view, error) || !find_parts(machine, error) ||
        !choose_accelerator(machine, error))
        return false;
    machine->guest_program = helper_path("cloche-guest");
    const char *options = getenv(KERNEL_OPTIONS_VARIABLE);
    machine->extra_options = options && *options ? options : NULL;
    int64_t memory = policy->memory + policy->memory / BYTES_FOR_EACH_OF_BOOKKEEPING;
    machine->memory = (memory + KERNELS_SHARE) & ~(int64_t)(2 * MIB - 1);
    machine->processors = count_processors(machine, policy);
    return true;
}

CgroupLimits machine_limits(const Machine *machine, const Policy *policy)
{
    return (CgroupLimits){machine->memory + QEMUS_SHARE, QEMUS_THREADS + machine->processors,
                          policy->cpus};
}

void machine_free(Machine *machine)
{
    free(machine->qemu);
    free(machine->guest_program);
    kernel_free(&machine->kernel);
}
