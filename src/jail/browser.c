#include "jail/browser.h"

#include <linux/openat2.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "jail/rootfs.h"
#include "policy/environment.h"

#define STORE "nssdb"

static bool exists_inside(const Stage *stage, const char *path)
{
    AUTO_CLOSE int fd =
        open_resolved(stage->root, path, O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
    return fd >= 0;
}

// Debian's launcher stops if this folder is empty. The host's copy holds API keys, and flags that
// turn on downloads.
static bool satisfy_launcher(Stage *stage, Error *error)
{
    if (!exists_inside(stage, "/usr/lib/chromium") || exists_inside(stage, "/etc/chromium.d"))
        return true;
    AUTO_CLOSE int placeholder = stage_target(stage, "/etc/chromium.d/README", false, error);
    return placeholder >= 0;
}

static char *find_trust_module(const Stage *stage)
{
    static const char *const folders[] = {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                                          "/usr/lib64", "/usr/lib"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        char *path = path_join(folders[i], "pkcs11/p11-kit-trust.so");
        if (exists_inside(stage, path))
            return path;
        free_pointer(&path);
    }
    return NULL;
}

// Every build of Chromium reads the NSS store in its home, whereas the headless shell reads no
// managed policy. This store holds only the name of a module that serves the roots from their
// file. It is a mount, so that a kept home never gains it.
static bool share_roots(Stage *stage, Error *error)
{
    AUTO_FREE char *module = find_trust_module(stage);
    if (!module)
        return fail(error, "a browser needs p11-kit's trust module to trust this run's "
                           "certificates; install p11-kit-modules (on Fedora, p11-kit-trust)");
    AUTO_FREE char *modules =
        format("library=%s\nname=cloche\nparameters=paths=" EXTRA_ROOTS_PATH "\n\n", module);
    AUTO_FREE char *destination = path_join(stage->identity->home, ".pki/" STORE);
    AUTO_CLOSE int target = stage_target(stage, destination, true, error);
    if (target < 0)
        return false;
    AUTO_CLOSE int store = make_folder(AT_FDCWD, STORE, 0700);
    return (store >= 0 && create_file(store, "pkcs11.txt", 0600, modules, strlen(modules)) &&
            identity_give(stage->identity, store, "pkcs11.txt") &&
            identity_give(stage->identity, AT_FDCWD, STORE) &&
            stage_bind(store, target, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)) ||
           fail_errno(error, "cannot create %s", destination);
}

bool browser_furnish(Stage *stage, const Orders *orders, Error *error)
{
    const char *wish = environment_get(&orders->environment, "CLOCHE_BROWSER");
    return !wish || !*wish ||
           (satisfy_launcher(stage, error) &&
            (!strings_has(&orders->files, EXTRA_ROOTS_PATH) || share_roots(stage, error)));
}
