#include "bundle/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/units.h"
#include "bundle/layout.h"
#include "record/envelope.h"

enum {
    TAR_OVERHEAD = 1024 // at most, for each file
};

static bool tar_failed(struct archive *tar, Error *error)
{
    int cause = archive_errno(tar);
    return fail(error, "cannot write the bundle: %s",
                cause > 0 ? strerror(cause) : archive_error_string(tar));
}

// Takes only `size` bytes, since the record of a live run grows. `tar` may be NULL.
static bool pass_over(const Member *member, struct archive *tar, Digest *digest, Error *error)
{
    AUTO_CLOSE int opened = member->source ? open(member->source, OPEN_TO_READ | O_NOFOLLOW) : -1;
    int fd = member->spool ? fileno(member->spool) : opened;
    Sha256 hash;
    sha256_begin(&hash);
    char chunk[64 * KIB];
    for (int64_t at = 0; at < member->size;) {
        size_t left = (size_t)(member->size - at);
        ssize_t length =
            fd < 0 ? -1 : pread(fd, chunk, left < sizeof chunk ? left : sizeof chunk, at);
        if (length < 0)
            return fail_errno(error, "cannot read %s", member->source ?: member->name);
        if (length == 0)
            break;
        if (tar && archive_write_data(tar, chunk, (size_t)length) != length)
            return tar_failed(tar, error);
        sha256_add(&hash, chunk, (size_t)length);
        at += length;
    }
    *digest = sha256_end(&hash);
    return true;
}

static bool add_member(Pack *pack, Member described, Error *error)
{
    Member *member = APPEND(&pack->members);
    *member = described;
    pack->bytes += member->size + TAR_OVERHEAD;
    if (pack->members.count > MOST_BUNDLED_FILES ||
        pack->bytes > LARGEST_BUNDLE - 2 * (int64_t)LARGEST_ENVELOPE)
        return fail(error,
                    "a bundle holds at most %d files and %s; name less evidence, or drop large "
                    "attachments with `cloche erase`",
                    MOST_BUNDLED_FILES, show_size(LARGEST_BUNDLE).text);
    sha256_expect((uint64_t)member->size);
    return pass_over(member, NULL, &member->digest, error);
}

// What is no readable plain file, or has an odd name, spoils its record. An empty file stands for
// it, and spoils the copy likewise.
bool pack_add_record(Pack *pack, const char *prefix, const char *path, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    if (!list_folder(AT_FDCWD, path, &names))
        return fail_errno(error, "cannot list %s", path);
    EACH (name, &names) {
        AUTO_FREE char *source = path_join(path, *name);
        struct stat status;
        bool is_portable = is_portable_name(*name);
        bool is_plain = is_portable && lstat(source, &status) == 0 && S_ISREG(status.st_mode) &&
                        access(source, R_OK) == 0;
        Member member = {.name = is_portable ? path_join(prefix, *name)
                                             : format("%s/odd-name-%.16s", prefix,
                                                      sha256_bytes(*name, strlen(*name)).hex),
                         .source = is_plain ? copy_text(source) : NULL,
                         .size = is_plain ? status.st_size : 0};
        if (!add_member(pack, member, error))
            return false;
    }
    return true;
}

bool pack_add_spool(Pack *pack, const char *name, FILE *spool, Error *error)
{
    bool is_written = (fflush(spool) == 0 && !ferror(spool)) ||
                      fail_errno(error, "cannot write %s; set TMPDIR to a folder with room", name);
    Member member = {
        .name = copy_text(name), .spool = spool, .size = is_written ? ftello(spool) : 0};
    return add_member(pack, member, error) && is_written;
}

// No owner and no time: a bundle says nothing that its manifest does not cover.
static bool begin_entry(struct archive *tar, const char *name, int64_t size, Error *error)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, size);
    bool ok = archive_write_header(tar, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return ok || tar_failed(tar, error);
}

static bool write_entries(const Pack *pack, const Buffer *manifest, struct archive *tar,
                          Error *error)
{
    if (!begin_entry(tar, MANIFEST_FILE, (int64_t)manifest->length, error))
        return false;
    if (archive_write_data(tar, manifest->data, manifest->length) != (ssize_t)manifest->length)
        return tar_failed(tar, error);
    EACH (member, &pack->members) {
        Digest digest;
        if (!begin_entry(tar, member->name, member->size, error) ||
            !pass_over(member, tar, &digest, error))
            return false;
        if (!digest_equal(&digest, &member->digest))
            return fail(error, "%s changed while it was being bundled; try again",
                        member->source ?: member->name);
    }
    return archive_write_close(tar) == ARCHIVE_OK || tar_failed(tar, error);
}

bool pack_write(const Pack *pack, json_t *predicate, const char *key_path, FILE *out, Error *error)
{
    json_t *subjects = json_array();
    EACH (member, &pack->members)
        json_array_append_new(subjects, envelope_subject(member->name, &member->digest));
    AUTO_JSON json_t *envelope = envelope_sign(MANIFEST_TYPE, subjects, predicate, key_path, error);
    AUTO_BUFFER Buffer manifest = buffer_with_maximum(LARGEST_ENVELOPE);
    if (!envelope || !json_add_line(&manifest, envelope))
        return false;
    struct archive *tar = archive_write_new();
    bool ok = ((archive_write_set_format_ustar(tar) == ARCHIVE_OK &&
                archive_write_open_fd(tar, fileno(out)) == ARCHIVE_OK) ||
               tar_failed(tar, error)) &&
              write_entries(pack, &manifest, tar, error);
    archive_write_free(tar);
    return ok;
}

void pack_free(Pack *pack)
{
    EACH (member, &pack->members) {
        free(member->name);
        free(member->source);
        if (member->spool)
            fclose(member->spool);
    }
    free(pack->members.items);
}
