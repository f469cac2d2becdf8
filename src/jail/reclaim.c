#include "jail/reclaim.h"

#include <errno.h>
#include <linux/openat2.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/tree.h"
#include "jail/ids.h"

// File times come from a coarse clock.
#define LONGEST_TICK (10 * MILLISECOND)

typedef struct {
    int top;
    int64_t since;
    IdRange ids;
} Claim;

static bool is_due(const Claim *claim, const struct stat *status)
{
    const IdRange *ids = &claim->ids;
    return (status->st_uid - ids->first_uid < ids->count - 1 ||
            status->st_gid - ids->first_gid < ids->count - 1) &&
           nanoseconds(status->st_ctim) >= claim->since - LONGEST_TICK;
}

static TreeStep stop_if_due(const TreeEntry *entry, void *claim)
{
    return is_due(claim, &entry->status) ? TREE_STOP : TREE_ENTER;
}

// An owner outside the ids shows as one within them, but the kernel refuses that file.
static TreeStep take_entry(const TreeEntry *entry, void *claim)
{
    if (is_due(claim, &entry->status))
        (void)!fchownat(entry->parent, entry->name, 0, 0, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
    return TREE_ENTER;
}

static TreeResult visit_all(Claim *claim, TreeVisitor *visit)
{
    TreeEntry itself = {.parent = claim->top, .name = ""};
    if (fstat(claim->top, &itself.status) < 0)
        return TREE_WHOLE;
    if (visit(&itself, claim) == TREE_STOP)
        return TREE_STOPPED;
    return S_ISDIR(itself.status.st_mode) ? tree_walk(claim->top, visit, claim) : TREE_WHOLE;
}

static bool take_all(void *context, Error *error)
{
    (void)error;
    Claim *claim = context;
    claim->ids.first_uid = claim->ids.first_gid = 1; // as they look from in here
    visit_all(claim, take_entry);
    return true;
}

// A look costs far less than becoming the image's root, and most runs leave nothing.
void reclaim_tree(int top, int64_t since)
{
    Claim claim = {top, since};
    if (geteuid() == 0)
        return;
    id_range_choose(&claim.ids);
    if (claim.ids.count > 1 && visit_all(&claim, stop_if_due) != TREE_WHOLE)
        id_range_run(&claim.ids, take_all, &claim, &(Error){0});
}

void reclaim_path(const char *path, int64_t since)
{
    AUTO_CLOSE int top = open_resolved(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
    reclaim_tree(top, since);
}

static bool remove_entry(void *context, Error *error)
{
    const TreeEntry *entry = context;
    return tree_remove(entry->parent, entry->name) || fail_errno(error, "cannot remove it");
}

bool reclaim_remove(int parent, const char *name)
{
    if (tree_remove(parent, name))
        return true;
    int cause = errno;
    IdRange ids;
    id_range_choose(&ids);
    bool is_gone =
        geteuid() != 0 && ids.count > 1 &&
        id_range_run(&ids, remove_entry, &(TreeEntry){.parent = parent, .name = name}, &(Error){0});
    errno = cause;
    return is_gone;
}
