#include "workspace/inventory.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"

static TreeStep note_stock(const TreeEntry *entry, void *context)
{
    Inventory *inventory = context;
    if (strings_has(inventory->skipped, entry->path))
        return TREE_SKIP;
    if (inventory->stock.count == INVENTORY_MOST_ENTRIES)
        return TREE_STOP;
    *APPEND(&inventory->stock) =
        (Stock){copy_text(entry->path), entry->status.st_ino, nanoseconds(entry->status.st_ctim),
                entry_of(&entry->status)};
    return TREE_ENTER;
}

void inventory_take(Inventory *inventory)
{
    AUTO_CLOSE int root = open(inventory->root, O_PATH | O_CLOEXEC);
    TreeEntry itself = {.path = ""};
    inventory->complete = fstat(root, &itself.status) == 0;
    if (S_ISDIR(itself.status.st_mode))
        inventory->complete = tree_walk(root, note_stock, inventory) == TREE_WHOLE;
    else if (S_ISREG(itself.status.st_mode))
        note_stock(&itself, inventory);
}

static bool is_unchanged(const Stock *old, const Stock *new)
{
    if (old->entry.type != new->entry.type || old->entry.mode != new->entry.mode)
        return false;
    return old->entry.type == ENTRY_FOLDER ||
           (old->inode == new->inode && old->changed == new->changed &&
            old->entry.size == new->entry.size);
}

static void digest_new(const char *root, const Stock *new, Change *change, int64_t *hash_budget)
{
    if (new->entry.size > *hash_budget)
        return;
    *hash_budget -= new->entry.size;
    AUTO_FREE char *whole = path_join(root, new->path);
    AUTO_CLOSE int slash = open("/", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int parent = open_parent_beneath(slash, whole + 1);
    entry_digest(&change->after, parent, path_name(whole), &change->target);
}

bool inventory_compare(const Inventory *before, const char *prefix, int64_t most_hashed,
                       Changes *changes)
{
    Inventory after = {.root = before->root, .skipped = before->skipped};
    inventory_take(&after);
    size_t old_count = before->stock.count;
    size_t new_count = after.stock.count;
    // Past the end of a list that was cut short, nothing is known.
    bool old_cut = old_count == INVENTORY_MOST_ENTRIES;
    bool new_cut = new_count == INVENTORY_MOST_ENTRIES;
    for (size_t i = 0, j = 0; (i < old_count || j < new_count) && !(old_cut && i == old_count) &&
                              !(new_cut && j == new_count);) {
        int order = i == old_count ? 1
                    : j == new_count
                        ? -1
                        : path_compare(before->stock.items[i].path, after.stock.items[j].path);
        const Stock *old = order <= 0 ? &before->stock.items[i++] : NULL;
        const Stock *new = order >= 0 ? &after.stock.items[j++] : NULL;
        if (old && new &&is_unchanged(old, new))
            continue;
        Change *change = APPEND(changes);
        change->path = path_join(prefix, order <= 0 ? before->stock.items[i - 1].path
                                                    : after.stock.items[j - 1].path);
        if (old)
            change->before = old->entry;
        if (new) {
            change->after = new->entry;
            digest_new(before->root, new, change, &most_hashed);
        }
    }
    bool complete = before->complete && after.complete;
    inventory_free(&after);
    return complete;
}

void inventory_free(Inventory *inventory)
{
    EACH (stock, &inventory->stock)
        free(stock->path);
    free(inventory->stock.items);
}
