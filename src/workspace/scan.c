#include "workspace/scan.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"
#include "workspace/git.h"
#include "workspace/layer.h"

typedef struct {
    const ScanPlan *plan;
    LIST(Layer) layers;
    const Layer *layer;
    int bases;
    int64_t hashed;
    Changes *changes;
    Strings vanished; // added files that the host may have removed during the run
    Error *error;
} Scan;

// A folder of the upper layer beside its namesake on the host.
typedef struct {
    int upper;
    int host; // -1 if there is none
    const char *path;
    int depth;
    bool replaces_host;  // what the host has, and the upper lacks, was deleted
    bool may_have_moved; // a rename leaves the ctime of a folder's contents as it was
    bool host_touched;   // the host added or removed entries here during the run
} Pair;

typedef struct {
    const Pair *in;
    const char *name;
    const char *path;
    struct stat upper;
    struct stat host; // a mode of 0 if there is none
} Item;

static bool scan_folder(Scan *scan, const Pair *pair);

static bool changed_during_run(const Scan *scan, const struct stat *host)
{
    return nanoseconds(host->st_ctim) > scan->plan->started;
}

static bool is_elsewhere(const Scan *scan, const char *path)
{
    EACH (layer, &scan->layers)
        if (strcmp(layer->prefix, path) == 0)
            return true;
    return strings_has(&scan->plan->mount_points, path) ||
           strings_has(&scan->layer->left_out, path);
}

static bool has_mark(const Scan *scan, const Item *item, const char *mark, char expected)
{
    AUTO_FREE char *path = format("%s/%s", fd_path(item->in->upper).text, item->name);
    AUTO_FREE char *name = format("%s.overlay.%s", scan->layer->xattr_space, mark);
    char value[256] = "";
    return lgetxattr(path, name, value, sizeof value) >= 0 && (!expected || value[0] == expected);
}

static bool came_from_host(const Scan *scan, const Item *item)
{
    if (scan->layer->xattr_space)
        return has_mark(scan, item, "origin", 0);
    return S_ISDIR(item->upper.st_mode) ||
           nanoseconds(item->upper.st_ctim) <= scan->layer->copied_at;
}

static Change *add_change(Scan *scan, const char *path, const struct stat *host,
                          const struct stat *upper)
{
    Change *change = APPEND(scan->changes);
    change->path = copy_text(path);
    if (host && host->st_mode) {
        change->before = entry_of(host);
        change->host_changed = !S_ISDIR(host->st_mode) && changed_during_run(scan, host);
    }
    if (upper) {
        change->after = entry_of(upper);
        change->lost_set_id = S_ISREG(upper->st_mode) && upper->st_mode & (S_ISUID | S_ISGID);
    }
    return change;
}

static void refuse(Scan *scan, const Item *item, const char *why)
{
    add_change(scan, item->path, NULL, &item->upper)->refusal = copy_text(why);
}

static bool add_deletion(Scan *scan, int parent, const char *name, const char *path,
                         const struct stat *host)
{
    // What the host made after the copy was never there to delete.
    bool unseen =
        !scan->layer->xattr_space && !S_ISDIR(host->st_mode) && changed_during_run(scan, host);
    if (unseen || strings_has(&scan->plan->concealed, path) || is_elsewhere(scan, path) ||
        entry_type(host->st_mode) == ENTRY_SPECIAL)
        return false;
    Change *change = add_change(scan, path, host, NULL);
    if (scan->bases >= 0)
        entry_digest(&change->before, parent, name, NULL);
    return true;
}

typedef struct {
    Scan *scan;
    const char *path;
} Deletion;

static TreeStep delete_entry(const TreeEntry *entry, void *context)
{
    const Deletion *deletion = context;
    AUTO_FREE char *path = path_join(deletion->path, entry->path);
    if (deletion->scan->changes->count > MOST_CHANGES)
        return TREE_STOP;
    return add_deletion(deletion->scan, entry->parent, entry->name, path, &entry->status)
               ? TREE_ENTER
               : TREE_SKIP;
}

static void delete_contents(Scan *scan, const Item *item)
{
    AUTO_CLOSE int folder =
        S_ISDIR(item->host.st_mode) ? open_beneath(item->in->host, item->name, O_PATH) : -1;
    if (folder >= 0)
        tree_walk(folder, delete_entry, &(Deletion){scan, item->path});
}

static void scan_deleted(Scan *scan, const Item *item)
{
    if (item->host.st_mode &&
        add_deletion(scan, item->in->host, item->name, item->path, &item->host))
        delete_contents(scan, item);
}

// A copy's file that was not touched is no change, whatever the host did to its own.
static bool is_untouched_copy(const Scan *scan, const Item *item)
{
    if (scan->layer->xattr_space || !item->host.st_mode || !came_from_host(scan, item))
        return false;
    Entry copy = entry_of(&item->upper);
    Entry host = entry_of(&item->host);
    if (changed_during_run(scan, &item->host))
        return true;
    return copy.type == host.type && copy.mode == host.mode && copy.size == host.size &&
           copy.modified == host.modified && !item->in->may_have_moved;
}

static bool is_refreshed_index(const Item *item)
{
    if (!git_is_index(item->path) || !S_ISREG(item->host.st_mode) || !S_ISREG(item->upper.st_mode))
        return false;
    AUTO_CLOSE int host = open_beneath(item->in->host, item->name, OPEN_TO_READ);
    AUTO_CLOSE int upper = open_beneath(item->in->upper, item->name, OPEN_TO_READ);
    return git_index_files_match(host, upper);
}

// Without its base a change still applies; only `diff` is the poorer if the host edits the file.
static void save_base(const Scan *scan, const Item *item, const Change *change)
{
    if (scan->bases < 0 || change->before.type != ENTRY_FILE || change->host_changed ||
        !*change->before.digest.hex)
        return;
    AUTO_CLOSE int from = open_beneath(item->in->host, item->name, OPEN_TO_READ);
    AUTO_CLOSE int to =
        open_beneath(scan->bases, change->before.digest.hex, O_WRONLY | O_CREAT | O_TRUNC);
    if (from >= 0 && to >= 0)
        copy_contents(from, to);
}

static void scan_file_or_link(Scan *scan, const Item *item)
{
    if (is_untouched_copy(scan, item) || is_refreshed_index(item))
        return;
    if (item->upper.st_size > scan->plan->most_hashed - scan->hashed) {
        refuse(scan, item, "its apparent size is far past the disk limit");
        return;
    }
    Change *change = add_change(scan, item->path, &item->host, &item->upper);
    entry_digest(&change->before, item->in->host, item->name, NULL);
    if (!entry_digest(&change->after, item->in->upper, item->name, &change->target))
        change->refusal = format("it cannot be read: %s", strerror(errno));
    if (entry_same(&change->before, &change->after) && !change->lost_set_id) {
        free(change->path);
        free(change->target);
        scan->changes->count--;
        return;
    }
    scan->hashed += item->upper.st_size;
    if (change->after.type == ENTRY_FILE)
        change->stored = format("%td/upper/%s", scan->layer - scan->layers.items,
                                path_below(scan->layer->prefix, item->path));
    if (!item->host.st_mode && item->in->host_touched && came_from_host(scan, item))
        strings_add(&scan->vanished, item->path);
    save_base(scan, item, change);
    delete_contents(scan, item);
}

static bool leads_to_mount_point(const Scan *scan, const char *path)
{
    EACH (point, &scan->plan->mount_points)
        if (path_below(path, *point))
            return true;
    return false;
}

static bool scan_subfolder(Scan *scan, const Item *item)
{
    if (item->in->depth >= TREE_DEEPEST || strlen(item->path) > TREE_LONGEST_PATH) {
        refuse(scan, item, "it lies too deep");
        return true;
    }
    bool on_host = S_ISDIR(item->host.st_mode);
    bool is_placeholder = !item->host.st_mode && leads_to_mount_point(scan, item->path);
    if (on_host ? (item->host.st_mode ^ item->upper.st_mode) & 0777 : !is_placeholder) {
        Change *change = add_change(scan, item->path, &item->host, &item->upper);
        entry_digest(&change->before, item->in->host, item->name, NULL);
    }
    AUTO_CLOSE int upper = open_beneath(item->in->upper, item->name, O_PATH | O_DIRECTORY);
    AUTO_CLOSE int host =
        on_host ? open_beneath(item->in->host, item->name, O_PATH | O_DIRECTORY) : -1;
    Pair pair = {
        .upper = upper,
        .host = host,
        .path = item->path,
        .depth = item->in->depth + 1,
        .replaces_host = item->in->replaces_host || has_mark(scan, item, "opaque", 'y'),
        .may_have_moved =
            item->in->may_have_moved || nanoseconds(item->upper.st_ctim) > scan->layer->copied_at,
        .host_touched = on_host ? changed_during_run(scan, &item->host)
                                : item->in->host_touched && came_from_host(scan, item),
    };
    return scan_folder(scan, &pair);
}

// The layer's files are the caller's own, whatever modes the workload gave them. Set-id bits do
// not stay on the host's disk.
static void make_readable(const Item *item)
{
    mode_t mode = item->upper.st_mode;
    mode_t wanted =
        S_ISDIR(mode) ? mode | S_IRWXU : (mode | S_IRUSR) & ~(mode_t)(S_ISUID | S_ISGID);
    if (wanted != mode && !S_ISLNK(mode))
        set_mode(item->in->upper, item->name, wanted & 07777);
}

static bool scan_item(Scan *scan, const Pair *pair, const char *name, struct stat *upper)
{
    AUTO_FREE char *path = path_join(pair->path, name);
    Item item = {.in = pair, .name = name, .path = path};
    if (pair->host < 0 || fstatat(pair->host, name, &item.host, AT_SYMLINK_NOFOLLOW) < 0)
        item.host.st_mode = 0;
    if (!upper || (S_ISCHR(upper->st_mode) && upper->st_rdev == 0)) { // a whiteout
        scan_deleted(scan, &item);
        return true;
    }
    item.upper = *upper;
    if (is_elsewhere(scan, path))
        return true;
    make_readable(&item);
    if (strings_has(&scan->plan->concealed, path))
        refuse(scan, &item, "the path was hidden from the run");
    else if (S_ISDIR(upper->st_mode))
        return scan_subfolder(scan, &item);
    else if (entry_type(upper->st_mode) == ENTRY_SPECIAL)
        refuse(scan, &item, "it is a socket, FIFO or device");
    else
        scan_file_or_link(scan, &item);
    return true;
}

static bool scan_folder(Scan *scan, const Pair *pair)
{
    AUTO_STRINGS Strings names = {0};
    if (!list_folder(pair->upper, ".", &names))
        return fail_errno(scan->error, "cannot list the changes in ./%s", pair->path);
    // All are looked at before any mode is eased, since hard links share theirs.
    AUTO_FREE struct stat *statuses = allocate(names.count * sizeof *statuses);
    for (size_t i = 0; i < names.count; i++)
        if (fstatat(pair->upper, names.items[i], &statuses[i], AT_SYMLINK_NOFOLLOW) < 0)
            return fail_errno(scan->error, "cannot read the changes in ./%s", pair->path);
    for (size_t i = 0; i < names.count; i++) {
        if (!scan_item(scan, pair, names.items[i], &statuses[i]))
            return false;
        if (scan->changes->count > MOST_CHANGES)
            return fail(scan->error, "the run changed more than %d paths, too many to list",
                        MOST_CHANGES);
    }
    AUTO_STRINGS Strings host_names = {0};
    if (pair->replaces_host && pair->host >= 0)
        list_folder(pair->host, ".", &host_names);
    struct stat present;
    EACH (name, &host_names)
        if (fstatat(pair->upper, *name, &present, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
            scan_item(scan, pair, *name, NULL);
    return true;
}

static bool scan_layer(Scan *scan, int layers, int workspace)
{
    AUTO_FREE char *name = format("%td/upper", scan->layer - scan->layers.items);
    // An overlay's work folder lets nobody in, which would trip the user's own tools.
    AUTO_FREE char *work = format("%td/work", scan->layer - scan->layers.items);
    if (scan->bases >= 0)
        tree_remove(layers, work);
    set_mode(layers, name, 0700);
    AUTO_CLOSE int upper = open_beneath(layers, name, O_PATH | O_DIRECTORY);
    AUTO_CLOSE int host = open_beneath(workspace, scan->layer->prefix, O_PATH | O_DIRECTORY);
    struct stat status;
    bool touched = fstat(host, &status) < 0 || changed_during_run(scan, &status);
    return scan_folder(scan, &(Pair){upper, host, scan->layer->prefix, 0, !scan->layer->xattr_space,
                                     false, touched});
}

// A file that came from the host, and is no longer there, was removed on the host: unless the
// workload only moved it here, and so deleted the same contents elsewhere.
static void mark_vanished(const Scan *scan)
{
    AUTO_STRINGS Strings deleted = {0};
    EACH (change, scan->changes)
        if (scan->vanished.count && change->after.type == ENTRY_NONE)
            strings_add(&deleted, change->before.digest.hex);
    strings_sort(&deleted);
    EACH (path, &scan->vanished) {
        Change *change = (Change *)changes_find(scan->changes, *path);
        change->host_changed =
            scan->bases >= 0 && !sorted_strings_have(&deleted, change->after.digest.hex);
    }
}

static bool load_layers(Scan *scan, int layers)
{
    for (;;) {
        AUTO_FREE char *number = format("%zu", scan->layers.count);
        AUTO_CLOSE int folder = openat(layers, number, O_PATH | O_CLOEXEC);
        if (folder < 0)
            return true;
        if (!layer_load(folder, APPEND(&scan->layers), scan->error))
            return false;
    }
}

bool scan_changes(const ScanPlan *plan, int layers, int bases, Changes *changes, Error *error)
{
    Scan scan = {.plan = plan, .bases = bases, .changes = changes, .error = error};
    AUTO_CLOSE int workspace = open(plan->workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool ok = load_layers(&scan, layers);
    EACH (layer, &scan.layers) {
        scan.layer = layer;
        ok = ok && scan_layer(&scan, layers, workspace);
    }
    changes_sort(changes);
    mark_vanished(&scan);
    EACH (layer, &scan.layers)
        layer_free(layer);
    free(scan.layers.items);
    strings_free(&scan.vanished);
    return ok;
}

void scan_plan_free(ScanPlan *plan)
{
    free(plan->workspace);
    strings_free(&plan->concealed);
    strings_free(&plan->mount_points);
}
