// QEMU's command line. The guest gets memory, a console, the link, two views of its root and, with
// a gate, a network card: no disk, bus, screen or monitor.
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "vm/machine.h"

// The last three skip self-tests and watchdogs, which cost time and take a pause for a fault.
#define KERNEL_OPTIONS                                                                             \
    "quiet panic=-1 oops=panic cryptomgr.notests nowatchdog rcupdate.rcu_cpu_stall_suppress=1"

#ifdef __x86_64__
#include <x86intrin.h>

#define BOARD "microvm,rtc=on"
// A guest that could run guests of its own would reach much more of the host's hypervisor.
#define NO_NESTING ",vmx=off,svm=off"
#define HOST_PROCESSOR "host" NO_NESTING
// Offered "fast" string moves, a guest copies memory one emulated byte at a time.
#define EMULATED_PROCESSOR "max,la57=off,erms=off,fsrm=off" NO_NESTING
#define BOARD_OPTIONS "console=ttyS0 reboot=t no_timer_check"

// An emulated guest reads the host's counter, and is too slow to measure its rate.
static char *clock_options(const Machine *machine)
{
    if (machine->has_kvm)
        return copy_text("");
    int64_t rate = 0;
    // A pass that was interrupted between two readings is off, so two in a row must agree.
    for (int64_t pass = 0, before = -1; pass < 20 && llabs(rate - before) > rate / 5000; pass++) {
        int64_t began = monotonic_now();
        uint64_t first = __rdtsc();
        sleep_for(2 * MILLISECOND);
        int64_t passed = monotonic_now() - began;
        before = rate;
        rate = (int64_t)(__rdtsc() - first) * MILLISECOND / passed;
    }
    return format(" tsc=reliable tsc_early_khz=%" PRId64, rate);
}
#else
#define BOARD "virt,gic-version=max"
#define HOST_PROCESSOR "host"
#define EMULATED_PROCESSOR "cortex-a72"
#define BOARD_OPTIONS "console=ttyAMA0"

static char *clock_options(const Machine *machine)
{
    (void)machine;
    return copy_text("");
}
#endif

static void add(Strings *words, const char *flag, char *value)
{
    strings_add(words, flag);
    strings_take(words, value);
}

static void add_view(Strings *words, const char *tag)
{
    add(words, "-fsdev",
        format("local,id=%s,path=" GUEST_ROOT ",security_model=none,multidevs=remap", tag));
    add(words, "-device", format("virtio-9p-device,fsdev=%s,mount_tag=%s", tag, tag));
}

static void add_devices(Strings *words, const Machine *machine)
{
    add(words, "-chardev", format("socket,id=link,fd=%d", QEMU_LINK_FD));
    add(words, "-device", copy_text("virtio-serial-device,max_ports=2"));
    add(words, "-device", copy_text("virtserialport,chardev=link"));
    add_view(words, CACHED_TAG);
    add_view(words, LIVE_TAG);
    if (!machine->has_network)
        return;
    add(words, "-netdev",
        copy_text("user,id=net,net=" GUEST_NETWORK ",host=" GUEST_ROUTER ",dhcpstart=" GUEST_ADDRESS
                  ",ipv6-net=" GUEST_NETWORK_6));
    add(words, "-device", copy_text("virtio-net-device,netdev=net"));
}

Strings machine_command(const Machine *machine)
{
    AUTO_FREE char *fixed = format(
        "%s -nodefaults -no-user-config -no-reboot -display none -serial stdio -machine " BOARD
        " -global virtio-mmio.force-legacy=false -sandbox "
        "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny -accel %s",
        machine->qemu,
        machine->has_kvm ? "kvm -cpu " HOST_PROCESSOR : "tcg,tb-size=192 -cpu " EMULATED_PROCESSOR);
    Strings words = strings_split(fixed, " ");
    add(&words, "-smp", format("%d", machine->processors));
    add(&words, "-m", format("%" PRId64 "M", machine->memory / (int64_t)MIB));
    add(&words, "-kernel", format("/proc/self/fd/%d", QEMU_KERNEL_FD));
    add(&words, "-initrd", format("/proc/self/fd/%d", QEMU_INITRAMFS_FD));
    AUTO_FREE char *clock = clock_options(machine);
    add(&words, "-append",
        format(BOARD_OPTIONS " " KERNEL_OPTIONS "%s %s", clock,
               machine->extra_options ? machine->extra_options : ""));
    add_devices(&words, machine);
    return words;
}
