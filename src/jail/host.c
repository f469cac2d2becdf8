#include "jail/host.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"

static int64_t setting(const char *root, const char *path)
{
    AUTO_FREE char *whole = format("%s/proc/sys/%s", root, path);
    return read_number(AT_FDCWD, whole, "");
}

static bool exists(const char *root, const char *path)
{
    AUTO_FREE char *whole = format("%s%s", root, path);
    return access(whole, F_OK) == 0;
}

static char *apparmor_remedy(void)
{
    AUTO_FREE char *program = own_program();
    return format("AppArmor restricts user namespaces here. Allow them for cloche alone:\n"
                  "  echo 'abi <abi/4.0>, profile cloche \"%s\" flags=(unconfined) { userns, }' | "
                  "sudo tee /etc/apparmor.d/cloche\n"
                  "  sudo apparmor_parser -r /etc/apparmor.d/cloche",
                  program ? program : "/usr/local/bin/cloche");
}

char *namespace_remedy(const char *root, bool as_root)
{
    static const char *const kinds[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        AUTO_FREE char *path = format("user/max_%s_namespaces", kinds[i]);
        if (setting(root, path) == 0)
            return format("This host allows no %s namespaces. Allow them:\n  sudo sysctl "
                          "user.max_%s_namespaces=15000",
                          kinds[i], kinds[i]);
    }
    if (!as_root && setting(root, "kernel/unprivileged_userns_clone") == 0)
        return copy_text("This host keeps user namespaces from ordinary users. Allow them:\n  sudo "
                         "sysctl kernel.unprivileged_userns_clone=1");
    AUTO_FREE char *status = format("%s/proc/self/status", root);
    if (exists(root, "/.dockerenv") || exists(root, "/run/.containerenv") ||
        read_number(AT_FDCWD, status, "Seccomp:") > 0)
        return format("A container or system-call filter forbids namespaces here. With Docker, "
                      "start the container with:\n"
                      "  --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                      "--security-opt systempaths=unconfined%s",
                      as_root ? "\nand either --user with an ordinary user, or --cap-add SYS_ADMIN"
                              : "");
    if (!as_root && setting(root, "kernel/apparmor_restrict_unprivileged_userns") == 1)
        return apparmor_remedy();
    return copy_text(as_root
                         ? "Root needs CAP_SYS_ADMIN and a second user id to build a sandbox; "
                           "without them, run cloche as an ordinary user"
                         : "Check that this works, and that cloche is not run in a chroot:\n  "
                           "unshare --user --map-root-user --mount --pid --fork --mount-proc true");
}

char *landlock_remedy(int abi)
{
    return format(
        "%s; or run without it: --accept-weaker landlock",
        abi ? "This kernel's Landlock forbids moving files between folders. Use Linux 5.19 or later"
            : "This kernel has no Landlock. Add landlock to the lsm= list on its command line");
}
