#include "jail/network.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "jail/helper.h"

static Helper helper;
static int made_namespace = -1;

HELPER_BODY static int make_network(void *unused)
{
    (void)unused;
    static struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (syscall(SYS_unshare, CLONE_NEWNET) < 0)
        return errno ? errno : EIO;
    long control = syscall(SYS_socket, AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (control < 0 || syscall(SYS_ioctl, control, SIOCSIFFLAGS, &loopback) < 0)
        return errno ? errno : EIO;
    syscall(SYS_close, control);
    made_namespace = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    return 0;
}

void network_begin(void)
{
    helper_start(&helper, make_network, NULL, 0);
}

bool network_join(Error *error)
{
    int cause = helper_finish(&helper);
    AUTO_CLOSE int made = take_fd(&made_namespace);
    errno = cause;
    return (!cause && setns(made, CLONE_NEWNET) == 0) || fail_errno(error, "cannot create a network namespace");
}
