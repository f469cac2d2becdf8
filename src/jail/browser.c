#include "jail/browser.h"

#include <errno.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "jail/rootfs.h"
#include "policy/environment.h"

#define STORE "nssdb"
#define STORE_IN_HOME ".pki/" STORE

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

// Root can create nothing through the mount that maps the home's owner.
static void make_place_in_named_home(const char *path)
{
    AUTO_CLOSE int home = open(path, OPEN_FOLDER);
    AUTO_CLOSE int parent = make_folder(home, ".pki", 0700);
    mkdirat(parent, STORE, 0700);
}

// An earlier run may have left a link in a kept home, which must not steer the mount.
static int open_place_of_store(Stage *stage, Error *error)
{
    AUTO_CLOSE int home = stage_target(stage, stage->identity->home, true, error);
    AUTO_CLOSE int present = open_resolved(home, STORE_IN_HOME, O_PATH, RESOLVE_NO_SYMLINKS);
    if (present < 0 && errno == ELOOP) {
        error_set(error, "~/" STORE_IN_HOME " in the sandbox's home leads through a link; remove "
                         "it, or use another --home");
        return -1;
    }
    if (present < 0 && stage->named_home)
        make_place_in_named_home(stage->named_home);
    AUTO_FREE char *path = path_join(stage->identity->home, STORE_IN_HOME);
    return present >= 0 ? take_fd(&present) : stage_target(stage, path, true, error);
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
    AUTO_CLOSE int target = open_place_of_store(stage, error);
    if (target < 0)
        return false;
    AUTO_CLOSE int store = make_folder(AT_FDCWD, STORE, 0700);
    return (store >= 0 && create_file(store, "pkcs11.txt", 0600, modules, strlen(modules)) &&
            identity_give(stage->identity, store, "pkcs11.txt") &&
            identity_give(stage->identity, AT_FDCWD, STORE) &&
            stage_bind(store, target, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)) ||
           fail_errno(error, "cannot create ~/" STORE_IN_HOME);
}

bool browser_furnish(Stage *stage, const Orders *orders, Error *error)
{
    const char *wish = variables_get(&orders->environment, BROWSER_VARIABLE);
    return !wish || !*wish ||
           (satisfy_launcher(stage, error) &&
            (!strings_has(&orders->files, EXTRA_ROOTS_PATH) || share_roots(stage, error)));
}
