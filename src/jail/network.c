#include "jail/network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/memory.h"

bool network_enter(Error *error)
{
    if (unshare(CLONE_NEWNET) < 0)
        return fail_errno(error, "cannot create a network namespace");
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0) ||
           fail_errno(error, "cannot bring up loopback");
}
