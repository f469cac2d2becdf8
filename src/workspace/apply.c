#include "workspace/apply.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/path.h"
#include "workspace/git.h"
#include "workspace/held.h"

typedef struct {
    const Kept *kept;
    const ApplyRequest *request;
    ApplyResult *results;
    int workspace;
    char *draft_name;
    int64_t now;
} Apply;

static ApplyResult *result_of(const Apply *apply, const Change *change)
{
    return &apply->results[change - apply->kept->changes.items];
}

static void settle(const Apply *apply, const Change *change, ApplyStatus status, const char *reason)
{
    ApplyResult *result = result_of(apply, change);
    result->status = status;
    replace_text(&result->reason, reason ? copy_text(reason) : NULL);
}

static bool is_pending(const Apply *apply, const Change *change)
{
    return result_of(apply, change)->status == APPLY_PENDING;
}

// A held change is released by its own name, or by that of a folder that is itself held.
static void choose(const Apply *apply, const HoldRules *rules, const Change *change)
{
    bool chosen = !apply->request->paths.count;
    bool named = false;
    EACH (path, &apply->request->paths) {
        const char *rest = path_below(*path, change->path);
        chosen |= rest != NULL;
        named |= rest && (!*rest ||
                          (**path && held_path(rules, *path) && change->after.type != ENTRY_LINK));
    }
    const char *held = chosen && !named && !change->refusal ? held_change(rules, change) : NULL;
    if (chosen)
        settle(apply, change,
               change->refusal ? APPLY_REFUSED
               : held          ? APPLY_HELD
                               : APPLY_PENDING,
               change->refusal ? change->refusal : held);
}

static Entry host_entry(const Apply *apply, const char *path)
{
    AUTO_CLOSE int parent = open_parent_beneath(apply->workspace, path);
    struct stat status;
    if (parent < 0 || fstatat(parent, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return (Entry){.type = errno == EACCES ? ENTRY_SPECIAL : ENTRY_NONE};
    Entry entry = entry_of(&status);
    entry_digest(&entry, parent, path_name(path), NULL);
    return entry;
}

static bool swaps_with_folder(const Change *change)
{
    return change->before.type != ENTRY_NONE && change->after.type != ENTRY_NONE &&
           (change->before.type == ENTRY_FOLDER) != (change->after.type == ENTRY_FOLDER);
}

static bool host_is_as_before(const Apply *apply, const Change *change, const Entry *host)
{
    if (host->type == ENTRY_FOLDER)
        return change->before.type == ENTRY_FOLDER || change->after.type == ENTRY_FOLDER;
    if (change->host_changed)
        return false;
    // A swap takes two steps, and an earlier apply may have been cut off between them.
    if (entry_same(host, &change->before) ||
        (host->type == ENTRY_NONE && swaps_with_folder(change)))
        return true;
    if (!git_is_index(change->path) || host->type != ENTRY_FILE)
        return false;
    AUTO_CLOSE int base = kept_open_base(apply->kept, change);
    AUTO_CLOSE int current = open_beneath(apply->workspace, change->path, OPEN_TO_READ);
    return git_index_files_match(base, current);
}

static void check_host(const Apply *apply, const Change *change)
{
    if (!is_pending(apply, change))
        return;
    Entry host = host_entry(apply, change->path);
    if (entry_same(&host, &change->after))
        settle(apply, change, APPLY_DONE, NULL);
    else if (!apply->request->force && !host_is_as_before(apply, change, &host))
        settle(apply, change, APPLY_CONFLICT, "it changed on the host since the run began");
}

// Root's new files belong to whoever owns what they replace, or else the folder that they are in.
static bool inherit_owner(int parent, const char *name, const char *replaced)
{
    struct stat owner;
    if (geteuid() != 0 ||
        ((!replaced || fstatat(parent, replaced, &owner, AT_SYMLINK_NOFOLLOW) < 0) &&
         fstat(parent, &owner) < 0))
        return true;
    return fchownat(parent, name, owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW) == 0 ||
           errno == EPERM || errno == EINVAL;
}

static int open_making_folders(const Apply *apply, const char *path, mode_t mode)
{
    int folder = open_beneath(apply->workspace, path, O_PATH | O_DIRECTORY);
    if (folder >= 0 || errno != ENOENT || !*path)
        return folder;
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_making_folders(apply, above, 0777);
    if (parent < 0 || mkdirat(parent, path_name(path), mode) < 0 ||
        !inherit_owner(parent, path_name(path), NULL))
        return -1;
    return open_beneath(parent, path_name(path), O_PATH | O_DIRECTORY);
}

// Applied files are all new to the host's builds, yet keep their order for make: each millisecond
// of the run becomes a nanosecond.
static struct timespec applied_time(const Apply *apply, const Change *change)
{
    int64_t offset = (change->after.modified - apply->kept->plan.started) / MILLISECOND;
    return as_timespec(apply->now + (offset < 0                  ? 0
                                     : offset > 10 * MILLISECOND ? 10 * MILLISECOND
                                                                 : offset));
}

static bool write_draft(const Apply *apply, const Change *change, int parent)
{
    if (change->after.type == ENTRY_LINK)
        return symlinkat(change->target, parent, apply->draft_name) == 0;
    AUTO_CLOSE int from = kept_open_new(apply->kept, change);
    AUTO_CLOSE int to =
        from < 0 ? -1 : open_beneath(parent, apply->draft_name, O_RDWR | O_CREAT | O_EXCL);
    Digest written;
    if (to < 0 || !copy_contents(from, to) || !sha256_file(to, &written))
        return false;
    errno = EBADMSG;
    struct timespec time = applied_time(apply, change);
    return digest_equal(&written, &change->after.digest) && fchmod(to, change->after.mode) == 0 &&
           futimens(to, (struct timespec[]){time, time}) == 0;
}

static bool put_file_or_link(const Apply *apply, const Change *change)
{
    AUTO_FREE char *above = path_parent(change->path);
    AUTO_CLOSE int parent = open_making_folders(apply, above, 0777);
    const char *name = path_name(change->path);
    if (parent < 0)
        return false;
    unlinkat(parent, apply->draft_name, 0);
    if (write_draft(apply, change, parent) && inherit_owner(parent, apply->draft_name, name) &&
        renameat(parent, apply->draft_name, parent, name) == 0)
        return true;
    int cause = errno;
    unlinkat(parent, apply->draft_name, 0);
    errno = cause;
    return false;
}

static bool set_folder_mode(const Apply *apply, const Change *change, mode_t mode)
{
    AUTO_CLOSE int folder = open_making_folders(apply, change->path, 0700);
    struct stat status;
    return folder >= 0 && fstat(folder, &status) == 0 &&
           ((status.st_mode & 0777) == mode ||
            chmod(fd_path(folder).text, mode | (status.st_mode & (S_ISGID | S_ISVTX))) == 0);
}

static bool remove_old(const Apply *apply, const Change *change)
{
    AUTO_CLOSE int parent = open_parent_beneath(apply->workspace, change->path);
    int flags = change->before.type == ENTRY_FOLDER ? AT_REMOVEDIR : 0;
    return (parent >= 0 && unlinkat(parent, path_name(change->path), flags) == 0) ||
           errno == ENOENT;
}

static void conclude(const Apply *apply, const Change *change, bool ok)
{
    const char *reason = errno == EBADMSG ? "its kept copy was altered"
                         : errno == ELOOP || errno == ENOTDIR
                             ? "a link or file on the host stands where its folder should be"
                             : strerror(errno);
    settle(apply, change, ok ? APPLY_DONE : APPLY_FAILED, ok ? NULL : reason);
}

static void delete_one(const Apply *apply, const Change *change)
{
    check_host(apply, change);
    // A folder that still holds what was hidden, held or refused stays, as it does with git.
    if (is_pending(apply, change))
        conclude(apply, change, remove_old(apply, change) || errno == ENOTEMPTY);
}

static bool clear_the_way(const Apply *apply, const Change *change)
{
    const Changes *changes = &apply->kept->changes;
    const Change *last = change;
    while (last + 1 < changes->items + changes->count && path_below(change->path, last[1].path))
        last++;
    for (; change->before.type == ENTRY_FOLDER && last > change; last--)
        delete_one(apply, last);
    return remove_old(apply, change) || errno == EISDIR;
}

static void write_one(const Apply *apply, const Change *change)
{
    if (change->after.type == ENTRY_NONE)
        return;
    check_host(apply, change);
    if (!is_pending(apply, change))
        return;
    bool ok = !swaps_with_folder(change) || clear_the_way(apply, change);
    if (change->after.type != ENTRY_FOLDER)
        conclude(apply, change, ok && put_file_or_link(apply, change));
    else if (!ok || !set_folder_mode(apply, change, change->after.mode | S_IRWXU))
        conclude(apply, change, false);
}

static bool is_git_object(const Change *change)
{
    return git_is_internal(change->path) && strstr(change->path, "/objects/");
}

// Objects go before the refs that name them, and deletions last, so that at every moment the folder
// holds all that it held before or will hold after.
static void write_all_changes(const Apply *apply)
{
    const Changes *changes = &apply->kept->changes;
    EACH (change, changes)
        if (is_git_object(change))
            write_one(apply, change);
    bool repository_is_whole = true;
    EACH (change, changes) {
        write_one(apply, change);
        if (result_of(apply, change)->status >= APPLY_CONFLICT && git_is_internal(change->path) &&
            !git_is_index(change->path))
            repository_is_whole = false;
    }
    for (size_t i = changes->count; i-- > 0;) {
        const Change *change = &changes->items[i];
        if (!is_pending(apply, change))
            continue;
        if (change->after.type == ENTRY_FOLDER)
            conclude(apply, change, set_folder_mode(apply, change, change->after.mode));
        else if (!repository_is_whole && git_is_internal(change->path))
            settle(apply, change, APPLY_CONFLICT,
                   "what replaces it in the repository was not applied");
        else
            delete_one(apply, change);
    }
}

static bool forget_applied(const Apply *apply, Error *error)
{
    const Kept *kept = apply->kept;
    AUTO_FREE bool *remains = allocate(kept->changes.count * sizeof *remains);
    bool any_remain = false;
    for (size_t i = 0; i < kept->changes.count; i++) {
        remains[i] = apply->results[i].status != APPLY_DONE;
        any_remain |= remains[i] && apply->results[i].status != APPLY_REFUSED;
    }
    // The kept copy is the only other one, so the new files must be on disk before it goes.
    if (syncfs(apply->workspace) < 0)
        return fail_errno(error, "cannot flush %s", kept->plan.workspace);
    return any_remain ? kept_save(kept, remains, error)
                      : kept_remove(kept->state, kept->id, "applied", error);
}

bool apply_changes(const Kept *kept, const ApplyRequest *request, ApplyResult *results,
                   Error *error)
{
    AUTO_CLOSE int workspace = open(kept->plan.workspace, OPEN_FOLDER);
    if (workspace < 0)
        return fail_errno(error, "cannot open the workspace %s", kept->plan.workspace);
    AUTO_FREE char *draft_name = format(".cloche-apply-%s", kept->id);
    Apply apply = {kept, request, results, workspace, draft_name, wall_now()};
    HoldRules rules;
    hold_rules_load(&rules, &kept->changes, kept->plan.workspace, workspace);
    EACH (change, &kept->changes)
        choose(&apply, &rules, change);
    hold_rules_free(&rules);
    write_all_changes(&apply);
    return forget_applied(&apply, error);
}
