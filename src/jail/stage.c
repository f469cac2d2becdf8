#include "jail/stage.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"

// Files cost memory too, so their number is tied to the room.
static char *storage_options(int64_t capacity)
{
    return format("mode=0755,size=%" PRId64 ",nr_inodes=%" PRId64, capacity,
                  capacity / 4096 + 4096);
}

bool stage_open(Stage *stage, Error *error)
{
    AUTO_FREE char *options = storage_options(stage->capacity);
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("cloche", STAGE_PATH, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 ||
        chdir(STAGE_PATH) < 0)
        return fail_errno(error, "cannot mount the sandbox's private storage");
    stage->storage = open(".", OPEN_FOLDER);
    return (stage->storage >= 0 && mkdir(STAGE_ROOT, 0755) == 0) ||
           fail_errno(error, "cannot open the sandbox's private storage");
}

bool stage_open_root(Stage *stage, const char *name, Error *error)
{
    stage->skeleton = make_folder(AT_FDCWD, name, 0755);
    if (stage->skeleton < 0 || mount(name, STAGE_ROOT, NULL, MS_BIND, NULL) < 0)
        return fail_errno(error, "cannot create the sandbox's root");
    stage->root = open(STAGE_ROOT, O_PATH | O_CLOEXEC);
    return stage->root >= 0 || fail_errno(error, "cannot open the sandbox's root");
}

static int open_or_create(const Stage *stage, const char *path, bool is_folder);

static bool lies_in_image(const Stage *stage, const char *path)
{
    return stage->image && !path_below("/dev", path);
}

bool stage_bind_part(const Stage *stage, const char *source, const char *destination,
                     bool is_folder)
{
    if (lies_in_image(stage, destination)) {
        AUTO_CLOSE int point = open_or_create(stage, destination, is_folder);
        return point >= 0 && mount(source, fd_path(point).text, NULL, MS_BIND | MS_REC, NULL) == 0;
    }
    AUTO_FREE char *target = format(STAGE_ROOT "%s", destination);
    const char *relative = destination + 1;
    for (int attempt = 0; attempt < 2; attempt++) {
        if ((is_folder ? mkdirat(stage->skeleton, relative, 0755)
                       : mknodat(stage->skeleton, relative, S_IFREG, 0)) == 0)
            break;
        AUTO_FREE char *parent = path_parent(relative);
        make_folders(stage->skeleton, parent, 0755);
    }
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

bool stage_link(const Stage *stage, const char *path, const char *target)
{
    if (lies_in_image(stage, path)) {
        AUTO_FREE char *above = path_parent(path);
        AUTO_CLOSE int folder = open_or_create(stage, above, true);
        return folder >= 0 && (symlinkat(target, folder, path_name(path)) == 0 || errno == EEXIST);
    }
    AUTO_FREE char *parent = path_parent(path + 1);
    return symlinkat(target, stage->skeleton, path + 1) == 0 || errno == EEXIST ||
           (make_folders(stage->skeleton, parent, 0755) &&
            symlinkat(target, stage->skeleton, path + 1) == 0);
}

bool stage_grow(Stage *stage, int64_t bytes, Error *error)
{
    stage->capacity += bytes;
    AUTO_FREE char *options = storage_options(stage->capacity);
    return mount(NULL, STAGE_PATH, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, options) == 0 ||
           fail_errno(error, "cannot enlarge the sandbox's private storage");
}

static bool lies_on_host(const Stage *stage, const char *destination)
{
    bool through = false;
    EACH (share, &stage->view->shares)
        if (stage->mounts_shares && path_strictly_below(share->destination, destination))
            through = share->kind == SHARE_WRITE_THROUGH || share->kind == SHARE_READ_ONLY;
    return through;
}

static bool lies_in_share(const Stage *stage, const char *path)
{
    EACH (share, &stage->view->shares)
        if (stage->mounts_shares && path_below(share->destination, path))
            return true;
    return false;
}

int stage_find(const Stage *stage, const char *path)
{
    const uint64_t within = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
    if (!stage->image || lies_in_share(stage, path))
        return open_resolved(stage->root, path, O_PATH, within);
    int fd = open_resolved(stage->root, path, O_PATH, within | RESOLVE_NO_SYMLINKS);
    if (fd >= 0 || errno != ELOOP)
        return fd;
    fd = open_resolved(stage->root, path, O_PATH, within | RESOLVE_NO_XDEV);
    if (fd >= 0 && is_same_file(fd, stage->root)) {
        close_fd(&fd);
        errno = EXDEV;
    }
    return fd;
}

static int open_or_create(const Stage *stage, const char *path, bool is_folder)
{
    int fd = stage_find(stage, path);
    if (fd >= 0 || errno != ENOENT || lies_on_host(stage, path))
        return fd;
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_or_create(stage, above, true);
    const char *name = path_name(path);
    if (parent < 0 ||
        (is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0)) < 0 ||
        !identity_give(stage->identity, parent, name))
        return -1;
    return open_beneath(parent, name, O_PATH);
}

int stage_target(Stage *stage, const char *destination, bool is_folder, Error *error)
{
    int fd = open_or_create(stage, destination, is_folder);
    if (fd < 0) {
        error_set_errno(error, "cannot mount at %s", destination);
        error_append(error, "; within a shared folder, a DEST must already exist");
    }
    return fd;
}

bool mount_restrict(int folder, const char *path, unsigned attributes, bool recursive)
{
    struct mount_attr change = {.attr_set = attributes};
    return mount_setattr(folder, path, AT_EMPTY_PATH | (recursive ? AT_RECURSIVE : 0), &change,
                         sizeof change) == 0;
}

static int clone_tree(int source)
{
    return open_tree(source, "",
                     AT_EMPTY_PATH | AT_RECURSIVE | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
}

bool stage_bind(int source, int target, unsigned attributes)
{
    AUTO_CLOSE int tree = clone_tree(source);
    return tree >= 0 && (!attributes || mount_restrict(tree, "", attributes, true)) &&
           move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

// A fresh name on the stage.
static char *create_entry(Stage *stage, bool is_folder)
{
    char *name = format("part%u", stage->names_used++);
    if (is_folder)
        mkdir(name, 0755);
    else
        mknod(name, S_IFREG | 0644, 0);
    return name;
}

// Overlays take only attached mounts as layers, so the mapped one is parked on the stage.
static int map_owner(Stage *stage, int source)
{
    struct stat status;
    if (fstat(source, &status) < 0)
        return -1;
    AUTO_CLOSE int idmap = identity_make_idmap(stage->identity, status.st_uid, status.st_gid);
    AUTO_CLOSE int tree = idmap < 0 ? -1 : clone_tree(source);
    struct mount_attr change = {.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)idmap};
    if (tree < 0 ||
        (mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) < 0 &&
         mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof change) < 0))
        return -1;
    AUTO_FREE char *name = create_entry(stage, S_ISDIR(status.st_mode));
    return move_mount(tree, "", AT_FDCWD, name, MOVE_MOUNT_F_EMPTY_PATH) == 0 ? take_fd(&tree) : -1;
}

int stage_source(Stage *stage, const char *path, bool *is_owned, Error *error)
{
    // The path was resolved when it was checked, so a link in it now is a swap.
    AUTO_CLOSE int source = open_resolved(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
    if (source < 0) {
        error_set_errno(error, "cannot open %s", path);
        return -1;
    }
    int mapped = is_owned && stage->identity->from_root ? map_owner(stage, source) : -1;
    if (is_owned)
        *is_owned = !stage->identity->from_root || mapped >= 0;
    return mapped >= 0 ? mapped : take_fd(&source);
}

// The layer's folders stand in for the real ones, so they take on their looks.
static bool mirror_folder(const Stage *stage, int layer, const char *path, const struct stat *real)
{
    const char *name = *path ? path : ".";
    if (mkdirat(layer, name, 0700) < 0 && errno != EEXIST)
        return false;
    // An ordinary user cannot hand the stand-in to its real owner, so it gets what others get.
    bool foreign = !stage->identity->from_root && real->st_uid != stage->identity->uid;
    mode_t mode = foreign ? (real->st_mode & 07) * 0111 : real->st_mode & 07777;
    return fchmodat(layer, name, mode, 0) == 0 &&
           (!stage->identity->from_root ||
            fchownat(layer, name, real->st_uid, real->st_gid, 0) == 0);
}

// Where part of the path is missing, the first missing part is whited out.
static bool white_out(const Stage *stage, int layer, int source, const char *path)
{
    AUTO_FREE char *partial = copy_text(path);
    struct stat real;
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!stat_beneath(source, partial, &real))
            break;
        if (S_ISLNK(real.st_mode))
            return true; // what it leads to is listed by its real name
        if (!S_ISDIR(real.st_mode))
            break;
        if (!mirror_folder(stage, layer, partial, &real))
            return false;
        *slash = '/';
    }
    return mknodat(layer, partial, S_IFCHR, 0) == 0 || errno == EEXIST;
}

static bool below_another(const Strings *paths, const char *path)
{
    EACH (other, paths)
        if (path_strictly_below(*other, path))
            return true;
    return false;
}

int stage_whiteouts(Stage *stage, int source, const Strings *paths, Error *error)
{
    AUTO_FREE char *name = create_entry(stage, true);
    AUTO_CLOSE int layer = open(name, O_PATH | O_CLOEXEC);
    struct stat real;
    bool ok = layer >= 0 && (!paths->count ||
                             (fstat(source, &real) == 0 && mirror_folder(stage, layer, "", &real)));
    EACH (path, paths)
        ok = ok && (below_another(paths, *path) || white_out(stage, layer, source, *path));
    if (!ok)
        error_set_errno(error, "cannot hide a path");
    return ok ? take_fd(&layer) : -1;
}

// Layers are named by descriptor, so commas and colons in their paths need no escaping.
bool mount_overlay(int top, int bottom, int upper, int work, bool user_xattrs, int target)
{
    AUTO_BUFFER Buffer options = buffer_with_maximum(KIB);
    buffer_format(&options, "lowerdir=%s%s%s", top < 0 ? "" : fd_path(top).text, top < 0 ? "" : ":",
                  fd_path(bottom).text);
    if (upper >= 0)
        buffer_format(&options, ",upperdir=%s,workdir=%s,volatile", fd_path(upper).text,
                      fd_path(work).text);
    // With these features off, the upper layer is plain files that can be read back.
    buffer_format(&options, ",index=off,metacopy=off,%s",
                  user_xattrs ? "userxattr" : "redirect_dir=nofollow");
    return mount("cloche", fd_path(target).text, "overlay",
                 MS_NOSUID | MS_NODEV | (upper < 0 ? MS_RDONLY : 0), options.data) == 0;
}
