// Writes a folder as an OCI layer, in order and to the second, so that the same files give the same
// diff ID. It follows no link, and opens only plain files and folders.
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "image/layout.h"
#include "image/pour.h"
#include "image/source.h"

typedef struct {
    struct archive *writer;
    struct archive_entry_linkresolver *links;
    struct archive_entry *entry;
    bool is_upper;
    uid_t root_uid; // who is written as root
    gid_t root_gid;
    json_t *notes;
    Error *error;
} Packer;

void note_entry(json_t *notes, const char *kind, const char *path)
{
    if (!json_object_get(notes, kind))
        json_object_set_new(notes, kind, json_pack("{so}", "first", json_text(path)));
    json_t *note = json_object_get(notes, kind);
    json_object_set_new(note, "count", json_integer(json_number_at(note, "count") + 1));
}

bool is_harmless_xattr(const char *name)
{
    return starts_with(name, "user.") && !starts_with(name, "user.overlay.") &&
           !starts_with(name, "user.fuseoverlayfs.");
}

static bool write_header(Packer *packer)
{
    struct archive_entry *spare;
    archive_entry_linkify(packer->links, &packer->entry, &spare);
    return archive_write_header(packer->writer, packer->entry) >= ARCHIVE_WARN ||
           fail(packer->error, "cannot pack '%.300s': %s", archive_entry_pathname(packer->entry),
                archive_complaint(packer->writer));
}

static void begin_entry(Packer *packer, const char *path, const struct stat *status)
{
    struct archive_entry *entry = archive_entry_clear(packer->entry);
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, status->st_mode);
    archive_entry_set_uid(entry, status->st_uid == packer->root_uid ? 0 : status->st_uid);
    archive_entry_set_gid(entry, status->st_gid == packer->root_gid ? 0 : status->st_gid);
    archive_entry_set_mtime(entry, status->st_mtime, 0);
    archive_entry_set_size(entry, S_ISREG(status->st_mode) ? status->st_size : 0);
    archive_entry_set_rdev(entry, status->st_rdev);
    archive_entry_set_dev(entry, status->st_dev);
    archive_entry_set_ino64(entry, (la_int64_t)(status->st_ino & INT64_MAX));
    archive_entry_set_nlink(entry, S_ISREG(status->st_mode) ? (unsigned)status->st_nlink : 1);
}

static bool write_whiteout(Packer *packer, const char *folder, const char *name)
{
    AUTO_FREE char *path = format("%s%s.wh.%s", folder, *folder ? "/" : "", name);
    begin_entry(packer, path, &(struct stat){.st_mode = S_IFREG, .st_nlink = 1});
    return write_header(packer);
}

static void add_xattrs(Packer *packer, int fd, const char *path)
{
    static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t length = flistxattr(fd, names, sizeof names);
    for (const char *name = names; length > 0 && name < names + length; name += strlen(name) + 1) {
        ssize_t size = is_harmless_xattr(name) ? fgetxattr(fd, name, value, sizeof value) : -1;
        if (size >= 0)
            archive_entry_xattr_add_entry(packer->entry, name, value, (size_t)size);
        else if (strcmp(name, "security.capability") == 0)
            note_entry(packer->notes, "attributes", path);
    }
}

static bool write_contents(Packer *packer, int fd, const char *path)
{
    static char block[128 * KIB];
    for (int64_t left = archive_entry_size(packer->entry); left > 0;) {
        ssize_t length =
            read(fd, block, left < (int64_t)sizeof block ? (size_t)left : sizeof block);
        if (length <= 0 || archive_write_data(packer->writer, block, (size_t)length) != length)
            return fail(packer->error, "'%.300s' changed or failed while it was read; try again",
                        path);
        left -= length;
    }
    return true;
}

static bool pack_children(Packer *packer, int folder, const char *path, int depth);

static bool pack_folder(Packer *packer, int fd, const char *path, int depth)
{
    struct statx facts;
    if (statx(fd, "", AT_EMPTY_PATH, 0, &facts) == 0 &&
        facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        note_entry(packer->notes, "mounts", path);
        return true;
    }
    char mark;
    bool is_opaque = packer->is_upper && fgetxattr(fd, OPAQUE_MARK, &mark, 1) == 1 && mark == 'y';
    return (!is_opaque || write_whiteout(packer, path, ".wh..opq")) &&
           pack_children(packer, fd, path, depth + 1);
}

static bool refuse_unreadable(Packer *packer, const char *path)
{
    error_set_errno(packer->error, "cannot read '%.300s'", path);
    return fail_with_remedy(packer->error, "; make it readable, or import a tarball of the folder");
}

static bool starts_upward(const char *path)
{
    return strcmp(path, "..") == 0 || starts_with(path, "../");
}

// Drops each leading ".." that would climb above the root. The kernel ignores those, so the link
// means what it did in the run, and the unpacker takes it.
static char *clamp_link(const char *target, int depth)
{
    bool is_absolute = *target == '/';
    const char *start = target + is_absolute, *rest = start;
    int spare = is_absolute ? 0 : depth;
    for (const char *at = start; starts_upward(at); at += at[2] ? 3 : 2)
        if (spare-- <= 0)
            rest += rest[2] ? 3 : 2;
    if (spare >= 0)
        return copy_text(target);
    rest += strspn(rest, "/");
    return format("%s%s", is_absolute ? "/" : *rest ? "" : ".", rest);
}

static bool pack_entry(Packer *packer, int folder, const char *parent, const char *name, int depth)
{
    AUTO_FREE char *path = path_join(parent, name);
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return refuse_unreadable(packer, path);
    if (S_ISSOCK(status.st_mode) || starts_with(name, ".wh.")) {
        note_entry(packer->notes, S_ISSOCK(status.st_mode) ? "sockets" : "reserved", path);
        return true;
    }
    if (packer->is_upper && S_ISCHR(status.st_mode) && status.st_rdev == makedev(0, 0))
        return write_whiteout(packer, parent, name);
    begin_entry(packer, path, &status);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        AUTO_FREE char *target = read_link(folder, name);
        if (target && packer->is_upper)
            replace_text(&target, clamp_link(target, depth));
        archive_entry_copy_symlink(packer->entry, target);
        return write_header(packer);
    }
    AUTO_CLOSE int fd = openat(folder, name, OPEN_TO_READ | O_NOFOLLOW);
    if (fd < 0)
        return refuse_unreadable(packer, path);
    add_xattrs(packer, fd, path);
    return write_header(packer) && (S_ISDIR(status.st_mode) ? pack_folder(packer, fd, path, depth)
                                                            : write_contents(packer, fd, path));
}

static bool pack_children(Packer *packer, int folder, const char *path, int depth)
{
    AUTO_STRINGS Strings names = {0};
    if (depth > TREE_DEEPEST)
        return fail(packer->error, "'%.300s' lies deeper than the limit of %d folders; remove it",
                    path, TREE_DEEPEST);
    if (!list_folder(folder, ".", &names))
        return refuse_unreadable(packer, *path ? path : ".");
    EACH (name, &names)
        if (!pack_entry(packer, folder, path, *name, depth))
            return false;
    return true;
}

// What it allocates goes with the cell.
static bool pack(const CellView *view, bool is_upper, json_t *answer, Error *error)
{
    struct stat top = {0};
    if (!is_upper)
        fstat(view->root, &top);
    Packer packer = {archive_write_new(), archive_entry_linkresolver_new(),
                     archive_entry_new(), is_upper,
                     top.st_uid,          top.st_gid,
                     json_object(),       error};
    json_object_set_new(answer, "notes", packer.notes);
    archive_write_set_format_pax_restricted(packer.writer);
    archive_write_set_options(packer.writer, "hdrcharset=BINARY"); // names are bytes
    archive_entry_linkresolver_set_strategy(packer.links, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED);
    archive_write_set_bytes_per_block(packer.writer, 64 * KIB);
    archive_write_set_bytes_in_last_block(packer.writer, 512);
    if (archive_write_open_fd(packer.writer, view->output) != ARCHIVE_OK)
        return fail(error, "cannot pack it: %s", archive_complaint(packer.writer));
    return pack_children(&packer, view->root, "", 0) &&
           (archive_write_close(packer.writer) == ARCHIVE_OK ||
            fail(error, "cannot pack it: %s", archive_complaint(packer.writer)));
}

bool pour_folder(const CellView *view, const void *context, json_t *answer, Error *error)
{
    (void)context;
    return pack(view, false, answer, error);
}

bool pour_upper(const CellView *view, const void *context, json_t *answer, Error *error)
{
    (void)context;
    return pack(view, true, answer, error);
}
