// After this the gate can read the resolver's settings, libraries and root certificates, and use
// Internet sockets. It can neither write a file nor reach the state folder or the signing key.
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "gate/gate.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"

static void add_unless_reserved(Strings *readable, const char *path)
{
    AUTO_FREE char *real = real_path(path);
    EACH (reserved, &gate.orders.reserved)
        if (path_below(real, *reserved))
            return;
    strings_add(readable, real);
}

// The narrower paths count where the key lies under a wider one, or where they are links out of it.
static Strings readable_paths(void)
{
    static const char *const wanted[] = {
        "/etc",
        "/usr",
        "/lib",
        "/lib64",
        "/usr/lib",
        "/usr/lib64",
        "/usr/share",
        "/etc/ssl",
        "/etc/pki",
        "/etc/nsswitch.conf",
        "/etc/hosts",
        "/etc/resolv.conf",
        "/run/systemd/resolve",
        "/run/NetworkManager",
    };
    Strings readable = {0};
    for (size_t i = 0; i < COUNT(wanted); i++)
        add_unless_reserved(&readable, wanted[i]);
    const char *named = getenv("SSL_CERT_DIR");
    AUTO_STRINGS Strings folders = strings_split(named ? named : "", ":");
    EACH (folder, &folders)
        if (**folder == '/')
            add_unless_reserved(&readable, *folder);
    return readable;
}

static bool give_up_root(void)
{
    uid_t user = (uid_t)gate.orders.user;
    pid_t supervisor = getppid();
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    // A change of user clears the last two settings.
    return (!user || (setgroups(0, NULL) == 0 && setresgid(user, user, user) == 0 &&
                      setresuid(user, user, user) == 0)) &&
           syscall(SYS_capset, &header, none) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L) == 0 && getppid() == supervisor;
}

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
    AUTO_STRINGS Strings readable = readable_paths();
    if (!drop_standard_streams())
        return fail_errno(error, "cannot detach the gate");
    // The supervisor has refused a kernel without Landlock, unless the user accepted that.
    if (landlock_abi() && !landlock_confine(&readable, &(Strings){0}, error))
        return false;
    if (!give_up_root())
        return fail_errno(error, "cannot drop the gate's privileges");
    return filter_install(&(FilterOptions){.is_for_gate = true}, NULL, error);
}
