#include "supervisor/home.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"
#include "jail/reclaim.h"
#include "workspace/copy.h"

// A link that an earlier run left here would send the mount elsewhere, so none is followed.
static int open_point(int home, const char *path, bool is_folder, Strings *made)
{
    if (!*path)
        return open_beneath(home, "", O_PATH);
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_point(home, above, true, made);
    const char *name = path_name(path);
    if (parent < 0)
        return -1;
    if ((is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0600, 0)) == 0)
        strings_add(made, path);
    return open_beneath(parent, name, O_PATH | (is_folder ? O_DIRECTORY : 0));
}

static bool add_point(NamedHome *home, const View *view, const char *inside,
                      const char *destination, bool is_folder, Error *error)
{
    EACH (share, &view->shares)
        if (path_strictly_below(share->destination, destination))
            return true;
    if (!path_strictly_below(inside, destination))
        return true;
    AUTO_CLOSE int point =
        open_point(home->folder, path_below(inside, destination), is_folder, &home->made);
    return point >= 0 || fail_errno(error, "cannot mount at %s", destination);
}

bool home_prepare(NamedHome *home, const State *state, const char *name, const View *view,
                  const char *inside, Error *error)
{
    AUTO_CLOSE int homes = make_folder(state->folder, HOMES_FOLDER, 0700);
    home->path = format("%s/" HOMES_FOLDER "/%s", state->path, name);
    home->folder = homes < 0 ? -1 : make_folder(homes, name, 0700);
    bool ok = (home->folder >= 0 && flock(home->folder, LOCK_SH) == 0) ||
              fail_errno(error, "cannot open it");
    EACH (share, &view->shares) {
        if (ok && path_below(share->destination, inside))
            ok = fail(error, "%s is shared, and would cover it; drop one of the two",
                      share->destination);
        ok = ok && add_point(home, view, inside, share->destination, S_ISDIR(share->status.st_mode),
                             error);
    }
    EACH (lookout, &view->lookouts)
        ok = ok && add_point(home, view, inside, lookout->inside, lookout->is_folder, error);
    if (!ok)
        error_prefix(error, "the home in %s", home->path);
    if (!ok && error->code)
        error_append(error, "; remove what an earlier run left in the way");
    return ok;
}

bool home_stock(const Stage *stage, Error *error)
{
    AUTO_CLOSE int images =
        open_resolved(stage->root, stage->identity->home, OPEN_FOLDER,
                      RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV);
    AUTO_CLOSE int home = open(stage->named_home, OPEN_FOLDER);
    AUTO_STRINGS Strings present = {0};
    if (images < 0 || !list_folder(home, ".", &present))
        return true;
    // The copies stay the caller's, as all in a named home is.
    CopyPlan plan = {&(Identity){0}, &(MountTable){0}, stage->identity->home, images, &present};
    if (copy_measure(&plan, false).bytes > stage->capacity)
        return fail(error, "the image's %s is too large to copy into the named home; raise --disk",
                    stage->identity->home);
    AUTO_STRINGS Strings emptied = {0};
    Layer copy = {0};
    bool ok = copy_tree(&plan, home, &emptied, &copy.copied, error);
    layer_free(&copy);
    return ok || error->code == EEXIST; // another run is doing the same
}

// Another run may have a mount on one of them, which its removal would take off.
void home_close(NamedHome *home)
{
    bool is_alone = home->made.count && flock(home->folder, LOCK_EX | LOCK_NB) == 0;
    for (size_t i = home->made.count; is_alone && i--;) {
        AUTO_CLOSE int parent = open_parent_beneath(home->folder, home->made.items[i]);
        const char *name = path_name(home->made.items[i]);
        struct stat status;
        if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            (S_ISDIR(status.st_mode) || !status.st_size))
            unlinkat(parent, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
    close_fd(&home->folder);
    strings_free(&home->made);
    free(home->path);
}

bool home_remove(const State *state, const char *name, Error *error)
{
    AUTO_CLOSE int homes = openat(state->folder, HOMES_FOLDER, OPEN_FOLDER);
    AUTO_STRINGS Strings names = {0};
    list_folder(homes, ".", &names);
    if (!strings_has(&names, name))
        return fail(error, "there is no home '%s'; `cloche home ls` lists them", name);
    AUTO_CLOSE int home = open_beneath(homes, name, OPEN_FOLDER);
    if (home >= 0 && flock(home, LOCK_EX | LOCK_NB) < 0)
        return fail(error, "the home '%s' is in use; stop its run first", name);
    return reclaim_remove(homes, name) || fail_errno(error, "cannot remove the home '%s'", name);
}
