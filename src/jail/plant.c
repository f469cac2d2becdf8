// A stand-in has the names of what it replaces, and none of its contents. Where it can, it is a
// real file in its place, so that links and renames lead to it too.
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"
#include "jail/handover.h"
#include "jail/lookout.h"

typedef struct {
    const Identity *identity;
    int folder;
} Mirror;

static bool create_blank(const Identity *identity, int parent, const char *name, bool is_folder)
{
    return (is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0)) ==
               0 &&
           identity_give(identity, parent, name);
}

static TreeStep mirror_entry(const TreeEntry *entry, void *context)
{
    const Mirror *mirror = context;
    return create_blank(mirror->identity, mirror->folder, entry->path,
                        S_ISDIR(entry->status.st_mode))
               ? TREE_ENTER
               : TREE_STOP;
}

static bool fill(const Stage *stage, const Lookout *lookout, int stand_in)
{
    if (lookout->is_folder) {
        AUTO_CLOSE int real = open(lookout->source, OPEN_FOLDER);
        return real < 0 ||
               tree_walk(real, mirror_entry, &(Mirror){stage->identity, stand_in}) != TREE_STOPPED;
    }
    AUTO_CLOSE int file = open(fd_path(stand_in).text, O_WRONLY | O_CLOEXEC);
    return file >= 0 && write_all(file, lookout->text, lookout->length);
}

// A mount falls off a file of the host's when the host saves that file anew.
static bool holds_a_mount(const Stage *stage, const Lookout *lookout, int target)
{
    struct statfs system;
    bool is_shared = false;
    EACH (share, &stage->view->shares)
        is_shared |= path_below(share->destination, lookout->inside) != NULL;
    return (!is_shared && path_below(stage->identity->home, lookout->inside)) ||
           (fstatfs(target, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC);
}

static bool mount_over(Stage *stage, const Lookout *lookout, int target, Error *error)
{
    if (!holds_a_mount(stage, lookout, target)) {
        if (!stage->accepts_masks)
            return fail(error,
                        "a stand-in for %s would fall off if the host saved that anew. Share it "
                        "copy-on-write or read-only, or add --accept-weaker hide",
                        lookout->path);
        stage->built |= BUILT_WITH_LOOSE_STAND_INS;
    }
    AUTO_FREE char *name = format("stand-in%u", stage->names_used++);
    AUTO_CLOSE int stand_in = create_blank(stage->identity, AT_FDCWD, name, lookout->is_folder)
                                  ? open(name, O_PATH | O_CLOEXEC)
                                  : -1;
    return (stand_in >= 0 && fill(stage, lookout, stand_in) &&
            stage_bind(stand_in, target, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)) ||
           fail_errno(error, "cannot mount a stand-in for %s", lookout->path);
}

static bool plant(Stage *stage, const Lookout *lookout, Error *error)
{
    AUTO_CLOSE int there = stage_find(stage, lookout->inside);
    if (there >= 0)
        return mount_over(stage, lookout, there, error);
    if (errno == EXDEV)
        return fail(error,
                    "cannot plant %s: a link in the image leads out of it; name another path",
                    lookout->path);
    AUTO_CLOSE int created = stage_target(stage, lookout->inside, lookout->is_folder, error);
    if (created < 0)
        return fail(error,
                    "cannot plant %s; in a folder that is read-only or written through, it can "
                    "only stand in for a file that is there",
                    lookout->path);
    return fill(stage, lookout, created) || fail_errno(error, "cannot plant %s", lookout->path);
}

bool lookouts_replace(const View *view, const Share *share)
{
    EACH (lookout, &view->lookouts)
        if (lookout->kind != LOOKOUT_WATCH && path_below(lookout->inside, share->destination))
            return true;
    return false;
}

bool lookouts_plant(Stage *stage, Error *error)
{
    EACH (lookout, &stage->view->lookouts)
        if (lookout->kind != LOOKOUT_WATCH && !plant(stage, lookout, error))
            return false;
    return true;
}
