#include "jail/host.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"

#define INSTALLED_PROFILE "share/cloche/apparmor/cloche"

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

// A profile names programs by their paths, so the shipped one is of no use to a moved copy.
static bool profile_names(const char *profile, const char *program)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(64 * KIB);
    AUTO_FREE char *quoted = format("\"%s\"", program);
    Error ignored;
    return read_file(AT_FDCWD, profile, &text, &ignored) && strstr(buffer_text(&text), quoted);
}

static char *install_profile(const char *profile)
{
    AUTO_FREE char *quoted = shell_quote(profile);
    return format("sudo install -m 644 %s /etc/apparmor.d/\n"
                  "  sudo apparmor_parser -r /etc/apparmor.d/%s",
                  quoted, path_name(profile));
}

static char *write_profile(const char *program)
{
    const char *name = ends_with(program, "-lab") ? "cloche-moved-lab" : "cloche-moved";
    AUTO_FREE char *text =
        format("abi <abi/4.0>, profile %s \"%s\" flags=(unconfined) { userns, }", name, program);
    AUTO_FREE char *quoted = shell_quote(text);
    return format("echo %s | sudo tee /etc/apparmor.d/%s\n"
                  "  sudo apparmor_parser -r /etc/apparmor.d/%s",
                  quoted, name, name);
}

static char *apparmor_remedy(void)
{
    AUTO_FREE char *own = own_program();
    const char *program = own ? own : "/usr/local/bin/cloche";
    AUTO_FREE char *profile = shipped_path("packaging/apparmor/cloche-in-place",
                                           ends_with(program, "-lab") ? "../../" INSTALLED_PROFILE
                                                                      : "../" INSTALLED_PROFILE);
    AUTO_FREE char *commands =
        profile_names(profile, program) ? install_profile(profile) : write_profile(program);
    return format("AppArmor restricts user namespaces here. Allow them for cloche, and so for "
                  "every user who can run it:\n  %s",
                  commands);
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
