#include "guest/files.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "guest/boot.h"

#define NEW_ROOT "new"

// With `mmap` every write goes to the host at once, and only mapped files are cached.
static bool mount_view(const char *tag, const char *cache, unsigned long flags, Error *error)
{
    AUTO_FREE char *options =
        format("trans=virtio,version=9p2000.L,access=client,msize=512000,cache=%s", cache);
    return mount_new("9p", tag, tag, MS_NODEV | MS_NOATIME | flags, options, error);
}

static int open_in(int root, const char *path)
{
    return open_resolved(root, path, O_PATH, RESOLVE_IN_ROOT);
}

// Only within the guest's own folders is one missing.
static int open_target(const GuestFacts *facts, int root, const char *path, bool is_folder)
{
    int target = open_in(root, path);
    if (target >= 0 || errno != ENOENT)
        return target;
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_target(facts, root, above, true);
    const char *name = path_name(path);
    if ((is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0)) < 0 ||
        fchownat(parent, name, facts->uid, facts->gid, 0) < 0)
        return -1;
    return open_in(root, path);
}

static bool show(const GuestFacts *facts, const char *view, const char *source_path,
                 const char *path, Error *error)
{
    AUTO_CLOSE int top = open(view, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int root = open(NEW_ROOT, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int source = open_in(top, source_path);
    struct stat status;
    AUTO_CLOSE int target =
        fstat(source, &status) < 0 ? -1 : open_target(facts, root, path, S_ISDIR(status.st_mode));
    AUTO_CLOSE int tree =
        target < 0 ? -1 : open_tree(source, "", AT_EMPTY_PATH | OPEN_TREE_CLONE | O_CLOEXEC);
    return (tree >= 0 && move_mount(tree, "", target, "",
                                    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0) ||
           fail_errno(error, "cannot mount %s", path);
}

static bool make_devices(Error *error)
{
    static const struct {
        const char *name;
        unsigned major, minor;
    } devices[] = {{"null", 1, 3},   {"zero", 1, 5},    {"full", 1, 7},
                   {"random", 1, 8}, {"urandom", 1, 9}, {"tty", 5, 0}};
    static const char *const links[][2] = {{"fd", "/proc/self/fd"},
                                           {"stdin", "fd/0"},
                                           {"stdout", "fd/1"},
                                           {"stderr", "fd/2"},
                                           {"ptmx", "pts/ptmx"}};
    if (!mount_new("tmpfs", "cloche", NEW_ROOT "/dev", MS_NOEXEC, "mode=0755,size=64k", error) ||
        !mount_new("devpts", "devpts", NEW_ROOT "/dev/pts", MS_NOEXEC,
                   "newinstance,ptmxmode=0666,mode=0600,max=256", error))
        return false;
    AUTO_CLOSE int folder = open(NEW_ROOT "/dev", OPEN_FOLDER);
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(devices); i++)
        ok = mknodat(folder, devices[i].name, S_IFCHR | 0666,
                     makedev(devices[i].major, devices[i].minor)) == 0;
    for (size_t i = 0; ok && i < COUNT(links); i++)
        ok = symlinkat(links[i][1], folder, links[i][0]) == 0;
    return ok || fail_errno(error, "cannot create /dev");
}

static bool make_temporary(const GuestFacts *facts, int *scratch, Error *error)
{
    static const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm"};
    AUTO_FREE char *options = format("mode=0755,size=%" PRId64 ",nr_inodes=%" PRId64, facts->disk,
                                     facts->disk / 4096 + 4096);
    if (!mount_new("tmpfs", "cloche", "scratch", MS_NODEV, options, error))
        return false;
    *scratch = open("scratch", OPEN_FOLDER);
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FREE char *name = format("%zu", i);
        if (mkdirat(*scratch, name, 01777) < 0 ||
            fchownat(*scratch, name, facts->uid, facts->gid, 0) < 0)
            return fail_errno(error, "cannot create a private %s", folders[i]);
        if (!show(facts, "scratch", name, folders[i], error))
            return false;
    }
    return true;
}

bool files_enter(const Blueprint *blueprint, int *scratch, Error *error)
{
    const GuestFacts *facts = &blueprint->facts;
    if (!mount_view(CACHED_TAG, "loose", facts->has_writable_root ? 0 : MS_RDONLY, error) ||
        !mount_view(LIVE_TAG, "mmap", 0, error) ||
        !mount_new(NULL, CACHED_TAG, NEW_ROOT, MS_BIND, NULL, error) || !make_devices(error) ||
        !make_temporary(facts, scratch, error))
        return false;
    EACH (wanted, &blueprint->mounts)
        if (!show(facts, wanted->is_live ? LIVE_TAG : CACHED_TAG, wanted->path, wanted->path,
                  error))
            return false;
    // The kernel's first root cannot be pivoted away, only covered.
    return (chdir(NEW_ROOT) == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 &&
            chroot(".") == 0) ||
           fail_errno(error, "cannot move into the workload's root");
}
