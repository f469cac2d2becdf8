// Parts of the kernel that ordinary work does not need. Each call is an ordinary use, on the
// probe's own process, and none can make the kernel load a module.
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/probe.h"

enum {
    USER_FAULTS_ONLY = 1,
    NO_SUCH_COMMAND = 0x7fff,
};

static bool user_namespace(void)
{
    return unshare(CLONE_NEWUSER) == 0;
}

static bool network_namespace(void)
{
    return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0;
}

// In a user namespace of its own, no mount can spread to the host.
static bool mounts(void)
{
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && mount("probe", "/", "tmpfs", 0, NULL) == 0;
}

static bool keyrings(void)
{
    return syscall(SYS_add_key, "user", "probe", "x", 1, KEY_SPEC_PROCESS_KEYRING) >= 0;
}

// This and the next ask for nothing: the complaint shows that the kernel's own code was reached.
static bool bpf(void)
{
    return syscall(SYS_bpf, NO_SUCH_COMMAND, NULL, 0) < 0 && errno == EINVAL;
}

static bool perf_events(void)
{
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno == EINVAL;
}

static bool userfaultfd(void)
{
    return syscall(SYS_userfaultfd, USER_FAULTS_ONLY) >= 0;
}

static bool io_uring(void)
{
    return syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}) >= 0;
}

static bool file_handles(void)
{
    struct file_handle empty = {0};
    return name_to_handle_at(AT_FDCWD, "/", &empty, &(int){0}, 0) == 0 || errno == EOVERFLOW ||
           errno == EOPNOTSUPP;
}

static bool executable_data(void)
{
    return personality(READ_IMPLIES_EXEC) >= 0;
}

static bool device_events(void)
{
    return socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT) >= 0;
}

static bool foreign_calls(void)
{
#ifdef __x86_64__
    enum {
        I386_GETPID = 20
    };
    long answer;
    __asm__ volatile("int $0x80"
                     : "=a"(answer)
                     : "a"(I386_GETPID)
                     : "r8", "r9", "r10", "r11", "memory");
    errno = ENOSYS;
    return answer == getpid();
#else
    give_up("a 64-bit program can make no 32-bit call on this processor");
#endif
}

bool make_call(char **arguments)
{
    static const struct {
        const char *name;
        bool (*call)(void);
    } calls[] = {
        {"user_namespace", user_namespace},
        {"network_namespace", network_namespace},
        {"mounts", mounts},
        {"keyrings", keyrings},
        {"bpf", bpf},
        {"perf_events", perf_events},
        {"userfaultfd", userfaultfd},
        {"io_uring", io_uring},
        {"file_handles", file_handles},
        {"executable_data", executable_data},
        {"device_events", device_events},
        {"foreign_calls", foreign_calls},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(arguments[0], calls[i].name) == 0)
            return calls[i].call();
    give_up("there is no such call");
}
