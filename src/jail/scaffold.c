#include "jail/scaffold.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"
#include "jail/rootfs.h"

#define LIST_FILE "scaffold"
#define LARGEST_LIST (128 * MIB)

// In the list, each is followed by its path and a NUL.
typedef struct {
    ino_t inode;
    mode_t mode;
    uid_t owner;
    gid_t group;
} Piece;

typedef struct {
    int upper;
    Buffer list;
} Scaffold;

static TreeStep note_piece(const TreeEntry *entry, void *list)
{
    const struct stat *status = &entry->status;
    Piece piece = {status->st_ino, status->st_mode, status->st_uid, status->st_gid};
    buffer_add(list, &piece, sizeof piece);
    return buffer_add(list, entry->path, strlen(entry->path) + 1) ? TREE_ENTER : TREE_STOP;
}

bool scaffold_note(int upper, int storage, Error *error)
{
    AUTO_BUFFER Buffer list = buffer_with_maximum(LARGEST_LIST);
    return (tree_walk(upper, note_piece, &list) == TREE_WHOLE &&
            create_file(storage, LIST_FILE, 0600, list.data, list.length)) ||
           fail_errno(error, "cannot note what is not to be saved with the image");
}

// update-ca-certificates writes a new one, from the image's own certificates.
static bool is_renewed_bundle(const char *path, const Piece *piece, const struct stat *now)
{
    for (const char *const *bundle = system_bundles; *bundle; bundle++)
        if (strcmp(*bundle + 1, path) == 0)
            return now->st_ino != piece->inode;
    return false;
}

static bool remove_piece(int upper, const char *record)
{
    Piece piece;
    memcpy(&piece, record, sizeof piece);
    const char *path = record + sizeof piece;
    AUTO_CLOSE int parent = open_parent_beneath(upper, path);
    struct stat now;
    if (parent < 0 || fstatat(parent, path_name(path), &now, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    if (S_ISDIR(piece.mode))
        return now.st_mode != piece.mode || now.st_ino != piece.inode ||
               now.st_uid != piece.owner || now.st_gid != piece.group ||
               unlinkat(parent, path_name(path), AT_REMOVEDIR) == 0 || errno == ENOTEMPTY;
    return !S_ISREG(now.st_mode) || is_renewed_bundle(path, &piece, &now) ||
           unlinkat(parent, path_name(path), 0) == 0;
}

static bool remove_pieces(void *context, Error *error)
{
    const Scaffold *scaffold = context;
    const Buffer *list = &scaffold->list;
    LIST(const char *) records = {0};
    for (size_t at = 0; at + sizeof(Piece) < list->length;
         at += sizeof(Piece) + strlen(list->data + at + sizeof(Piece)) + 1)
        *APPEND(&records) = list->data + at;
    bool ok = true;
    for (size_t i = records.count; ok && i--;)
        ok = remove_piece(scaffold->upper, records.items[i]) ||
             fail_errno(error, "cannot leave out /%s", records.items[i] + sizeof(Piece));
    free_pointer(&records.items);
    return ok;
}

bool scaffold_remove(int upper, int storage, const IdRange *ids, Error *error)
{
    Scaffold scaffold = {upper, buffer_with_maximum(LARGEST_LIST)};
    bool ok = read_file(storage, LIST_FILE, &scaffold.list, error) &&
              (geteuid() == 0 ? remove_pieces(&scaffold, error)
                              : id_range_run(ids, remove_pieces, &scaffold, error));
    buffer_free(&scaffold.list);
    return ok;
}
