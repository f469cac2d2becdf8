#include "fmu/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

#define MOST_BYTES (1024 * MIB)
#define EXPORT_AGAIN "; copy or export the FMU again"
enum {
    MOST_ENTRIES = 20000
};

typedef struct {
    struct archive *zip;
    int folder;
    size_t bytes;
} Unpacker;

static bool fail_as_damaged(const Unpacker *unpacker, Error *error)
{
    const char *why = archive_error_string(unpacker->zip);
    return fail(error, "is a damaged zip file (%s)" EXPORT_AGAIN, why ? why : "cut short");
}

static bool fail_to_write(const char *name, Error *error)
{
    if (errno == EEXIST)
        return fail(error, "holds '%.200s' twice" EXPORT_AGAIN, name);
    bool is_full = errno == ENOSPC;
    error_set_errno(error, "cannot unpack '%.200s'", name);
    return is_full && fail_with_remedy(error, "; raise the limits in the plant's `policy`");
}

static bool fail_as_too_large(Error *error)
{
    return fail(error, "unpacks to over 1 GiB; leave out other platforms, or large resources");
}

static bool pour(Unpacker *unpacker, const char *name, Error *error)
{
    static char block[64 * KIB];
    // A zip from Windows marks nothing as executable, and some FMUs start a program that they hold.
    AUTO_CLOSE int file = open_beneath(unpacker->folder, name, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0 || fchmod(file, 0700) != 0)
        return fail_to_write(name, error);
    for (;;) {
        la_ssize_t length = archive_read_data(unpacker->zip, block, sizeof block);
        if (length <= 0)
            return !length || fail_as_damaged(unpacker, error);
        unpacker->bytes += (size_t)length;
        if (unpacker->bytes > MOST_BYTES)
            return fail_as_too_large(error);
        if (!write_all(file, block, (size_t)length))
            return fail_to_write(name, error);
    }
}

static bool unpack_entry(Unpacker *unpacker, struct archive_entry *entry, Error *error)
{
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return fail(error, "holds a file whose name is not UTF-8; rename it");
    while (starts_with(name, "./"))
        name += 2;
    if (archive_entry_filetype(entry) == AE_IFDIR && !*name)
        return true;
    AUTO_FREE char *path = strndup(name, strlen(name) - ends_with(name, "/"));
    if (!path || !path_is_plain(path))
        return fail(error, "holds '%.200s', which is no plain path within it; remove that", name);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return make_folders(unpacker->folder, path, 0700) || fail_to_write(path, error);
    if (archive_entry_filetype(entry) != AE_IFREG)
        return fail(error, "holds '%.200s', which is no plain file; put a copy in its place", name);
    if ((uint64_t)archive_entry_size(entry) > MOST_BYTES - unpacker->bytes)
        return fail_as_too_large(error);
    AUTO_FREE char *parent = path_parent(path);
    if (*parent && !make_folders(unpacker->folder, parent, 0700))
        return fail_to_write(path, error);
    return pour(unpacker, path, error);
}

static bool unpack_entries(Unpacker *unpacker, Error *error)
{
    for (size_t count = 0;; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(unpacker->zip, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status < ARCHIVE_WARN)
            return fail_as_damaged(unpacker, error);
        if (count == MOST_ENTRIES)
            return fail(error, "holds over %d files and folders; leave some out", MOST_ENTRIES);
        if (!unpack_entry(unpacker, entry, error))
            return false;
    }
}

bool unpack_fmu(const char *path, int folder, Error *error)
{
    AUTO_CLOSE int file = open(path, OPEN_TO_READ);
    if (file < 0)
        return fail_errno(error, "cannot be read");
    // In the C locale, libarchive drops each name that is not ASCII.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    Unpacker unpacker = {archive_read_new(), folder};
    archive_read_support_format_zip_seekable(unpacker.zip);
    bool ok = archive_read_open_fd(unpacker.zip, file, 64 * KIB) == ARCHIVE_OK
                  ? unpack_entries(&unpacker, error)
                  : fail(error, "is no zip file, or is cut short" EXPORT_AGAIN);
    archive_read_free(unpacker.zip);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return ok;
}
