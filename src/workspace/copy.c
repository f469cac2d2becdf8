#include "workspace/copy.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"

enum {
    SMALL_ENTRIES = 20000,
    PAGE = 4096
};
#define SMALL_BYTES ((int64_t)(256 * MIB))

typedef struct {
    char *path;
    struct stat status;
} Folder;

typedef struct {
    const CopyPlan *plan;
    bool stop_when_large;
    size_t entries;
    int64_t bytes;
    int destination;
    LIST(Folder) folders;
    Strings *emptied;
    CopiedList *copied;
    Error *error;
} Copy;

static const MountEntry *mount_on(const CopyPlan *plan, const TreeEntry *entry)
{
    AUTO_FREE char *path = path_join(plan->source_path, entry->path);
    return mount_at(plan->mounts, path);
}

static bool stays_empty(const CopyPlan *plan, const TreeEntry *entry)
{
    return S_ISDIR(entry->status.st_mode) && (plan->shallow || mount_on(plan, entry));
}

static bool is_small(const Copy *copy)
{
    return copy->entries <= SMALL_ENTRIES && copy->bytes <= SMALL_BYTES;
}

static TreeStep measure_entry(const TreeEntry *entry, void *context)
{
    Copy *copy = context;
    if (strings_has(copy->plan->concealed, entry->path))
        return TREE_SKIP;
    copy->entries++;
    copy->bytes +=
        S_ISREG(entry->status.st_mode) ? (entry->status.st_size + PAGE - 1) / PAGE * PAGE : 0;
    if (copy->stop_when_large && !is_small(copy))
        return TREE_STOP;
    return stays_empty(copy->plan, entry) ? TREE_SKIP : TREE_ENTER;
}

CopySize copy_measure(const CopyPlan *plan, bool stop_when_large)
{
    Copy copy = {.plan = plan, .stop_when_large = stop_when_large};
    tree_walk(plan->source, measure_entry, &copy);
    return (CopySize){copy.bytes, is_small(&copy)};
}

static bool copy_looks(const Copy *copy, const char *path, const struct stat *status)
{
    struct timespec times[] = {status->st_atim, status->st_mtim};
    return identity_give(copy->plan->identity, copy->destination, path) &&
           (S_ISLNK(status->st_mode) ||
            fchmodat(copy->destination, path, status->st_mode & 01777, 0) == 0) &&
           utimensat(copy->destination, path, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool note_copied(Copy *copy, const TreeEntry *entry)
{
    struct stat made;
    if (fstatat(copy->destination, entry->path, &made, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    *APPEND(copy->copied) = (Copied){copy_text(entry->path), made.st_ino, entry->status.st_mode};
    return true;
}

static bool copy_folder(Copy *copy, const TreeEntry *entry, TreeStep *step)
{
    const MountEntry *mount = mount_on(copy->plan, entry);
    bool readable = faccessat(entry->parent, entry->name, R_OK | X_OK, AT_EACCESS) == 0;
    bool too_far = strlen(entry->path) > TREE_LONGEST_PATH;
    bool has_contents = readable && !too_far && !(mount && mount_is_kernel_view(mount));
    if (has_contents && stays_empty(copy->plan, entry))
        strings_add(copy->emptied, entry->path);
    else if (has_contents)
        *step = TREE_ENTER;
    // Its mode is set last, since it may forbid writing.
    *APPEND(&copy->folders) = (Folder){copy_text(entry->path), entry->status};
    return mkdirat(copy->destination, entry->path, 0700) == 0 && note_copied(copy, entry);
}

static bool copy_file_or_link(Copy *copy, const TreeEntry *entry)
{
    AUTO_FREE char *target = read_link(entry->parent, entry->name);
    AUTO_CLOSE int from = S_ISREG(entry->status.st_mode)
                              ? open_beneath(entry->parent, entry->name, OPEN_TO_READ)
                              : -1;
    if (!target && from < 0)
        return true; // the caller cannot read it either
    AUTO_CLOSE int to =
        target ? -1 : open_beneath(copy->destination, entry->path, O_WRONLY | O_CREAT | O_EXCL);
    bool made = target ? symlinkat(target, copy->destination, entry->path) == 0
                       : to >= 0 && copy_contents(from, to);
    return made && copy_looks(copy, entry->path, &entry->status) && note_copied(copy, entry);
}

static TreeStep copy_entry(const TreeEntry *entry, void *context)
{
    Copy *copy = context;
    TreeStep step = TREE_SKIP;
    if (strings_has(copy->plan->concealed, entry->path) ||
        (!S_ISDIR(entry->status.st_mode) && !S_ISREG(entry->status.st_mode) &&
         !S_ISLNK(entry->status.st_mode)))
        return TREE_SKIP;
    if (S_ISDIR(entry->status.st_mode) ? copy_folder(copy, entry, &step)
                                       : copy_file_or_link(copy, entry))
        return step;
    error_set_errno(copy->error, "cannot copy %s/%s", copy->plan->source_path, entry->path);
    return TREE_STOP;
}

bool copy_tree(const CopyPlan *plan, int destination, Strings *emptied, CopiedList *copied,
               Error *error)
{
    Copy copy = {.plan = plan,
                 .destination = destination,
                 .emptied = emptied,
                 .copied = copied,
                 .error = error};
    TreeResult result = tree_walk(plan->source, copy_entry, &copy);
    bool ok = result == TREE_WHOLE;
    if (result == TREE_PARTIAL)
        error_set(error, "cannot copy %s: it is unreadable, or more than %d folders deep",
                  plan->source_path, TREE_DEEPEST);
    while (copy.folders.count) {
        Folder *folder = &copy.folders.items[--copy.folders.count];
        ok = ok && (copy_looks(&copy, folder->path, &folder->status) ||
                    fail_errno(error, "cannot copy %s", folder->path));
        replace_text(&folder->path, NULL);
    }
    free_pointer(&copy.folders.items);
    return ok;
}
