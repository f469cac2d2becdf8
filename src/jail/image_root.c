#include "jail/image_root.h"

#include <errno.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "jail/rootfs.h"
#include "jail/scaffold.h"

#define WITHIN_ROOT (RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV)
#define LARGEST_BUNDLE (4 * MIB)

bool image_root_fits_memory(void)
{
    AUTO_CLOSE int sample = memfd_create("sample", MFD_CLOEXEC);
    return fsetxattr(sample, "user.cloche", "", 0, 0) == 0;
}

int image_root_open_upper(const ImageRoot *root, int storage)
{
    AUTO_FREE char *path =
        path_join(root->disk_folder ? root->disk_folder : IMAGE_ROOT_FOLDER, IMAGE_UPPER_FOLDER);
    return openat(storage, path, OPEN_FOLDER);
}

// The kernel refuses a layer twice, and the higher copy hides all of the lower.
static bool comes_again(const Strings *layers, size_t index)
{
    for (size_t i = index + 1; i < layers->count; i++)
        if (strcmp(layers->items[i], layers->items[index]) == 0)
            return true;
    return false;
}

// By descriptor, since the names of 127 layers would not fit in a mount's options. They stay open:
// the builder is short-lived.
static bool list_layers(const ImageRoot *root, Buffer *options, Error *error)
{
    AUTO_CLOSE int store = open(root->layers_path, O_PATH | O_CLOEXEC);
    for (size_t i = root->layers->count; i--;) {
        if (comes_again(root->layers, i))
            continue;
        int layer = openat(store, root->layers->items[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (layer < 0) {
            error_set_errno(error, "cannot open %s/%s", root->layers_path, root->layers->items[i]);
            return fail_with_remedy(error, "; import the image again");
        }
        buffer_format(options, "%s%s", i + 1 < root->layers->count ? ":" : "", fd_path(layer).text);
    }
    return root->layers->count || fail(error, "the image has no layers, and so nothing to run");
}

static bool mount_layers(Stage *stage, Error *error)
{
    const ImageRoot *root = stage->image;
    const Identity *identity = stage->identity;
    const char *path = root->disk_folder ? root->disk_folder : IMAGE_ROOT_FOLDER;
    AUTO_CLOSE int folder = make_folder(AT_FDCWD, path, 0700);
    AUTO_CLOSE int work = make_folder(folder, "work", 0700);
    AUTO_CLOSE int upper = make_folder(folder, IMAGE_UPPER_FOLDER, 0755);
    if (work < 0 || upper < 0 ||
        (identity->from_root && fchown(upper, identity->ids.root_uid, identity->ids.root_gid) < 0))
        return fail_errno(error, "cannot make room for the image's root in %s", path);
    AUTO_BUFFER Buffer options = buffer_with_maximum(4 * KIB - 1);
    buffer_format(&options, "upperdir=%s,workdir=%s,volatile,index=off,metacopy=off,userxattr",
                  fd_path(upper).text, fd_path(work).text);
    buffer_add_text(&options, ",lowerdir=");
    if (!list_layers(root, &options, error))
        return false;
    if (mount("cloche", STAGE_ROOT, "overlay", MS_NOSUID | MS_NODEV, options.data) < 0) {
        error_set_errno(error, "cannot mount the image's layers in %s", root->layers_path);
        return fail_with_remedy(error, "; set CLOCHE_HOME to a folder on ext4, XFS or Btrfs");
    }
    stage->root = open(STAGE_ROOT, O_PATH | O_CLOEXEC);
    return stage->root >= 0 || fail_errno(error, "cannot open the sandbox's root");
}

// A link could lead elsewhere once the mount is there, and what is to be covered would be missed.
static bool check_way(const Stage *stage, const char *destination, const char *remedy, Error *error)
{
    AUTO_CLOSE int plain =
        open_resolved(stage->root, destination + 1, O_PATH, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
    return plain >= 0 || errno != ELOOP ||
           fail(error, "cannot mount at %s: the image has a symbolic link on the way; %s",
                destination, remedy);
}

static bool check_ways(const Stage *stage, Error *error)
{
    // Through a link, a named home could lie on the way to a share, with links of its own.
    bool ok = check_way(stage, "/dev", "make it a folder", error) &&
              check_way(stage, "/proc", "make it a folder", error) &&
              (!stage->named_home ||
               check_way(stage, stage->identity->home, "run it without --home", error));
    EACH (share, &stage->view->shares) {
        bool is_within_another = false;
        EACH (other, &stage->view->shares)
            is_within_another |= path_strictly_below(other->destination, share->destination);
        ok = ok &&
             (is_within_another ||
              check_way(stage, share->destination,
                        "share it at the place that the link leads to, with PATH:DEST", error));
    }
    return ok;
}

// Of the skeleton only /dev shows, so nothing that the image has there does.
bool image_root_mount(Stage *stage, Error *error)
{
    if (!mount_layers(stage, error) || !check_ways(stage, error))
        return false;
    stage->skeleton = make_folder(AT_FDCWD, "skeleton", 0755);
    AUTO_CLOSE int processes = stage_target(stage, "/proc", true, error);
    AUTO_CLOSE int devices = processes < 0 ? -1 : stage_target(stage, "/dev", true, error);
    return devices >= 0 && ((mkdirat(stage->skeleton, "dev", 0755) == 0 &&
                             mount("skeleton/dev", STAGE_ROOT "/dev", NULL, MS_BIND, NULL) == 0) ||
                            fail_errno(error, "cannot create /dev"));
}

// A plain file, not a mount, so that a package may replace it.
static bool put_file(Stage *stage, const char *path, const char *contents, Error *error)
{
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int made = stage_target(stage, above, true, error);
    AUTO_CLOSE int parent = open_resolved(stage->root, above, O_PATH, WITHIN_ROOT);
    if (parent < 0 && errno == EXDEV)
        return true;
    const char *name = path_name(path);
    if (made >= 0 && unlinkat(parent, name, 0) < 0 && errno == EBUSY)
        return true;
    mode_t mode = strncmp(contents, "#!", 2) == 0 ? 0755 : 0644;
    return (made >= 0 && create_file(parent, name, mode, contents, strlen(contents)) &&
            identity_give(stage->identity, parent, name)) ||
           fail_errno(error, "cannot create %s in the image", path);
}

// The image's own authorities stay trusted. Yields the path of their file, or NULL.
static const char *add_images_bundle(const Stage *stage, Buffer *certificates)
{
    for (const char *const *path = system_bundles; *path; path++) {
        AUTO_CLOSE int file = open_resolved(stage->root, *path, OPEN_TO_READ, WITHIN_ROOT);
        AUTO_BUFFER Buffer own = buffer_with_maximum(LARGEST_BUNDLE);
        struct stat status;
        if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && read_all(file, &own)) {
            buffer_add_text(certificates, buffer_text(&own));
            return *path;
        }
    }
    return NULL;
}

bool image_root_furnish(Stage *stage, const char *path, const char *contents, Error *error)
{
    if (strcmp(path, GIT_SETTINGS_PATH) == 0) {
        AUTO_CLOSE int own = open_resolved(stage->root, path, O_PATH, WITHIN_ROOT);
        if (own >= 0 || !*contents || stage->image->is_to_be_saved)
            return true;
    }
    if (strcmp(path, TRUSTED_BUNDLE_PATH) != 0)
        return put_file(stage, path, contents, error);
    AUTO_BUFFER Buffer all = buffer_with_maximum(strlen(contents) + LARGEST_BUNDLE);
    buffer_add_text(&all, contents);
    const char *bundle = add_images_bundle(stage, &all);
    return put_file(stage, path, buffer_text(&all), error) &&
           (!bundle || put_file(stage, bundle, buffer_text(&all), error));
}

// The root of a user namespace may raise that namespace's limits in /proc/sys with no capability.
static bool seal_kernel(const Stage *stage)
{
    if (!mount_restrict(stage->root, "dev", MOUNT_ATTR_RDONLY, false))
        return false;
    if (stage->is_for_guest || stage->is_nested)
        return true;
    AUTO_CLOSE int settings = open_beneath(stage->root, "proc/sys", O_PATH);
    return stage_bind(settings, settings, MOUNT_ATTR_RDONLY);
}

bool image_root_seal(Stage *stage, Error *error)
{
    const ImageRoot *root = stage->image;
    if (!seal_kernel(stage))
        return fail_errno(error, "cannot make /dev and /proc/sys read-only");
    AUTO_CLOSE int folder =
        root->working_folder ? stage_target(stage, root->working_folder, true, error) : -1;
    // Where a link leads to another mount, such as a share, the folder has to be there already.
    if (root->working_folder && folder < 0 && error->code != EXDEV)
        return fail_errno(error, "cannot create the working folder %s", root->working_folder);
    AUTO_CLOSE int upper = root->is_to_be_saved ? image_root_open_upper(root, stage->storage) : -1;
    return !root->is_to_be_saved || scaffold_note(upper, stage->storage, error);
}
