#include "workspace/mount.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/path.h"
#include "jail/handover.h"
#include "jail/share.h"
#include "workspace/copy.h"
#include "workspace/layer.h"

enum {
    OWNERS_SAMPLED = 32
};

// One layer while it is being mounted.
typedef struct {
    Layer layer;
    char *source_path;
    Strings concealed; // from this layer's own root
    int source;
    bool is_owned;
    struct stat status;
    int folder;
    int upper;
    int target;
} Part;

static bool mount_part(WorkspaceMount *workspace, const char *prefix, Error *error);

// An overlay notes removed folders in extended attributes. A tmpfs has those of the user kind only
// since Linux 6.6; the trusted kind is root's.
static const char *usable_xattr_space(int folder)
{
    if (fsetxattr(folder, "user.cloche", "", 0, 0) == 0)
        return "user";
    return fsetxattr(folder, "trusted.cloche", "", 0, 0) == 0 ? "trusted" : NULL;
}

static bool choose_home(WorkspaceMount *workspace, Error *error)
{
    if (!workspace->disk_folder || workspace->prefers_memory) {
        workspace->layers = make_folder(workspace->stage->storage, LAYERS_FOLDER, 0700);
        workspace->xattr_space = usable_xattr_space(workspace->layers);
        if (workspace->xattr_space || !workspace->disk_folder)
            return workspace->layers >= 0 ||
                   fail_errno(error, "cannot make room for the workspace's changes");
        close_fd(&workspace->layers);
    }
    AUTO_FREE char *path = path_join(workspace->disk_folder, LAYERS_FOLDER);
    workspace->layers = make_folder(AT_FDCWD, path, 0700);
    workspace->xattr_space = usable_xattr_space(workspace->layers);
    workspace->stage->built |= BUILT_ON_DISK;
    return workspace->layers >= 0 || fail_errno(error, "cannot create %s", path);
}

static bool is_workloads(const Identity *identity, const struct stat *status)
{
    return identity->from_root ? status->st_uid == identity->host_uid
                               : status->st_uid == identity->uid && status->st_gid == identity->gid;
}

// Through an overlay, the workload cannot change a file of another owner, nor without root one of
// another group. A glance at the first entries finds the usual cases at a fixed cost.
static bool has_foreign_files(const Identity *identity, const Part *part)
{
    if (!is_workloads(identity, &part->status))
        return true;
    AUTO_CLOSE int folder = openat(part->source, ".", OPEN_FOLDER);
    _Alignas(struct dirent64) char entries[OWNERS_SAMPLED * 32];
    ssize_t length = getdents64(folder, entries, sizeof entries);
    for (ssize_t at = 0; at < length;) {
        const struct dirent64 *entry = (const void *)(entries + at);
        struct stat status;
        if (path_is_plain(entry->d_name) &&
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !is_workloads(identity, &status))
            return true;
        at += entry->d_reclen;
    }
    return false;
}

static CopyPlan plan_copy(const WorkspaceMount *workspace, const Part *part)
{
    const Stage *stage = workspace->stage;
    return (CopyPlan){stage->identity, stage->view->mounts, part->source_path,
                      part->source,    &part->concealed,    false};
}

// File times come from a coarse clock. Once it has ticked, any write is later than the copy.
static int64_t wait_for_tick(void)
{
    int64_t done = wall_now();
    struct timespec coarse;
    do {
        sleep_for(MILLISECOND / 2);
        clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
    } while (nanoseconds(coarse) <= done && wall_now() >= done);
    return done;
}

static bool mount_copy(WorkspaceMount *workspace, Part *part, bool shallow, const char *why,
                       Error *error)
{
    CopyPlan plan = plan_copy(workspace, part);
    plan.shallow = shallow;
    CopySize size = copy_measure(&plan, false);
    workspace->copied_bytes += size.bytes;
    workspace->why_copied = workspace->why_copied ? workspace->why_copied : why;
    AUTO_STRINGS Strings emptied = {0};
    if ((!(workspace->stage->built & BUILT_ON_DISK) &&
         !stage_grow(workspace->stage, size.bytes, error)) ||
        !copy_tree(&plan, part->upper, &emptied, &part->layer.copied, error))
        return fail_within(error, "the workspace must be copied, because %s", why);
    part->layer.copied_at = wait_for_tick();
    if (!stage_bind(part->upper, part->target, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV))
        return fail_errno(error, "cannot mount the copy of %s", part->source_path);
    EACH (path, &emptied) {
        AUTO_FREE char *prefix = path_join(part->layer.prefix, *path);
        if (!mount_part(workspace, prefix, error))
            return false;
    }
    return true;
}

static bool mount_as_overlay(WorkspaceMount *workspace, Part *part, Error *error)
{
    AUTO_CLOSE int whiteouts =
        part->concealed.count
            ? stage_whiteouts(workspace->stage, part->source, &part->concealed, error)
            : -1;
    AUTO_CLOSE int work = make_folder(part->folder, "work", 0700);
    if (part->concealed.count && whiteouts < 0)
        return false;
    if (!mount_overlay(whiteouts, part->source, part->upper, work,
                       strcmp(workspace->xattr_space, "user") == 0, part->target))
        return mount_copy(workspace, part, false,
                          "the kernel refused an overlay of these file systems", error);
    part->layer.xattr_space = workspace->xattr_space;
    workspace->stage->built |= BUILT_WITH_OVERLAY;
    return true;
}

static bool is_small(const WorkspaceMount *workspace, const Part *part)
{
    CopyPlan plan = plan_copy(workspace, part);
    return copy_measure(&plan, true).is_small;
}

static bool choose_and_mount(WorkspaceMount *workspace, Part *part, Error *error)
{
    const Stage *stage = workspace->stage;
    if (!workspace->xattr_space && !(stage->built & BUILT_ON_DISK) && !is_small(workspace, part))
        return fail(error,
                    "before Linux 6.6 an ordinary user's changes stay in memory only in a copy of "
                    "the workspace, and %s "
                    "is too large for that. Use --changes keep, or add --accept-weaker workspace "
                    "to pass them through the disk",
                    part->source_path);
    if (!workspace->xattr_space)
        return mount_copy(
            workspace, part, false,
            "the place for changes has no extended attributes (in memory: before Linux 6.6)",
            error);
    if (has_mounts_beneath(stage->view->mounts, part->source_path))
        return mount_copy(workspace, part, !is_small(workspace, part),
                          "something is mounted beneath it", error);
    if (!part->is_owned)
        return mount_copy(workspace, part, false,
                          "its file system cannot map root's files to the workload", error);
    if (has_foreign_files(stage->identity, part) && is_small(workspace, part))
        return mount_copy(workspace, part, false, "it holds files of other owners or groups",
                          error);
    return mount_as_overlay(workspace, part, error);
}

static bool open_part(WorkspaceMount *workspace, Part *part, Error *error)
{
    Stage *stage = workspace->stage;
    AUTO_FREE char *destination = path_join(workspace->share->destination, part->layer.prefix);
    AUTO_FREE char *number = format("%u", workspace->layer_count++);
    if (workspace->layer_count > MOST_LAYERS)
        return fail(error, "the workspace needs more than %d mounts; work in a folder further down",
                    MOST_LAYERS);
    part->source = stage_source(stage, part->source_path, &part->is_owned, error);
    part->target = part->source < 0 ? -1 : stage_target(stage, destination, true, error);
    if (part->target < 0)
        return false;
    part->folder = make_folder(workspace->layers, number, 0700);
    part->upper = make_folder(part->folder, "upper", 0700);
    return (part->upper >= 0 && fstat(part->source, &part->status) == 0 &&
            identity_give(stage->identity, part->upper, "") &&
            fchmod(part->upper, (part->status.st_mode & 01777) | S_IRWXU) == 0) ||
           fail_errno(error, "cannot make a layer for %s", part->source_path);
}

static bool mount_part(WorkspaceMount *workspace, const char *prefix, Error *error)
{
    Part part = {.layer.prefix = copy_text(prefix),
                 .source_path = path_join(workspace->share->source, prefix),
                 .source = -1,
                 .folder = -1,
                 .upper = -1,
                 .target = -1};
    AUTO_STRINGS Strings concealed = share_concealed(workspace->share);
    EACH (path, &concealed)
        if (path_strictly_below(prefix, *path))
            strings_add(&part.concealed, path_below(prefix, *path));
    bool ok = open_part(workspace, &part, error) && choose_and_mount(workspace, &part, error) &&
              layer_save(part.folder, &part.layer, error);
    layer_free(&part.layer);
    free_pointer(&part.source_path);
    strings_free(&part.concealed);
    close_fd(&part.source);
    close_fd(&part.folder);
    close_fd(&part.upper);
    close_fd(&part.target);
    return ok;
}

bool workspace_mount(WorkspaceMount *workspace, Error *error)
{
    return choose_home(workspace, error) && mount_part(workspace, "", error);
}
