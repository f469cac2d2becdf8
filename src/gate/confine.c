// After this the gate can read the resolver's settings, libraries and root certificates, and use
// Internet sockets. It can neither write a file nor reach the state folder or the signing key.
#include <unistd.h>

#include "base/files.h"
#include "gate/gate.h"
#include "jail/helper.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"

static bool drop_standard_streams(void)
{
#ifdef __SANITIZE_ADDRESS__
    const int last = STDOUT_FILENO;
#else
    const int last = STDERR_FILENO;
#endif
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= last; fd++)
        if (dup2(nothing, fd) < 0)
            return false;
    return chdir("/") == 0;
}

bool gate_confine(Error *error)
{
    AUTO_STRINGS Strings readable = helper_client_paths(&gate.orders.reserved);
    if (!drop_standard_streams())
        return fail_errno(error, "cannot detach the gate");
    // The supervisor has refused a kernel without Landlock, unless the user accepted that.
    if (landlock_abi() && !landlock_confine(&readable, &(Strings){0}, error))
        return false;
    if (!helper_give_up_independence((uid_t)gate.orders.user))
        return fail_errno(error, "cannot drop the gate's privileges");
    return filter_install(&(FilterOptions){.is_for_gate = true}, NULL, error);
}
