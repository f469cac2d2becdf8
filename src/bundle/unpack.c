#include "bundle/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/units.h"
#include "bundle/layout.h"
#include "claim/file.h"
#include "record/envelope.h"

enum {
    TAR_MAGIC_OFFSET = 257
};

typedef struct {
    struct archive *tar;
    int64_t room; // nothing is compressed, so the contents cannot outgrow the file
    int folder;
    json_t *awaited;  // digests by name; null once the file has come
    const char *name; // of the entry at hand; NULL at the end
    int64_t size;
} Unpacking;

int bundle_open_file(const char *path, Error *error)
{
    AUTO_CLOSE int fd = open(path, OPEN_TO_READ);
    struct stat status;
    char magic[6] = "";
    if (fd < 0 || fstat(fd, &status) < 0)
        error_set_errno(error, "cannot read %s", path);
    else if (!S_ISREG(status.st_mode))
        error_set(error, "%s is not a plain file; save the bundle to one first", path);
    else if (status.st_size > LARGEST_BUNDLE)
        error_set(error, "%s is larger than a bundle may be, which is %s", path,
                  show_size(LARGEST_BUNDLE).text);
    else if (pread(fd, magic, 5, TAR_MAGIC_OFFSET) < 0 || strcmp(magic, "ustar") != 0)
        error_set(error,
                  "%s is not a bundle, which is an uncompressed tar file from `cloche claim "
                  "--bundle`; a record is named by its folder",
                  path);
    else
        return take_fd(&fd);
    return -1;
}

static bool damaged(const Unpacking *unpacking, Error *error)
{
    return fail(error, "the archive is cut short or damaged: %s",
                archive_error_string(unpacking->tar) ?: "it cannot be read");
}

static bool next_entry(Unpacking *unpacking, Error *error)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(unpacking->tar, &entry);
    unpacking->name = NULL;
    if (status != ARCHIVE_OK)
        return status == ARCHIVE_EOF || damaged(unpacking, error);
    const char *name = unpacking->name = archive_entry_pathname(entry) ?: "";
    unpacking->size = archive_entry_size(entry);
    if (!path_is_plain(name))
        return fail(error, "the name '%.100s' is not a plain path inside the bundle", name);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
        archive_entry_sparse_count(entry))
        return fail(error, "%.100s is not a plain file", name);
    if (unpacking->size < 0 || unpacking->size > unpacking->room)
        return fail(error, "%.100s claims more bytes than the bundle has", name);
    unpacking->room -= unpacking->size;
    return true;
}

static json_t *read_manifest(Unpacking *unpacking, const TrustedKeys *trusted, Digest *signer,
                             Error *error)
{
    if (!next_entry(unpacking, error))
        return NULL;
    if (!unpacking->name || strcmp(unpacking->name, MANIFEST_FILE) != 0 ||
        unpacking->size > (int64_t)LARGEST_ENVELOPE) {
        error_set(error, "the archive does not start with a " MANIFEST_FILE " of at most %zu MiB",
                  LARGEST_ENVELOPE / MIB);
        return NULL;
    }
    size_t size = (size_t)unpacking->size;
    AUTO_FREE char *bytes = allocate(size + 1);
    if (archive_read_data(unpacking->tar, bytes, size) != (ssize_t)size) {
        damaged(unpacking, error);
        return NULL;
    }
    AUTO_JSON json_t *envelope = json_parse_object(bytes, size);
    return envelope_open(envelope, MANIFEST_TYPE, "the manifest", trusted, signer, error);
}

// Those that may hold a record's files are added to `folders`.
static bool make_record_folders(const json_t *evidence, int parent, json_t *folders, Error *error)
{
    json_object_set(folders, CLAIM_FOLDER, json_true());
    bool ok =
        mkdirat(parent, CLAIM_FOLDER, 0700) == 0 && mkdirat(parent, EVIDENCE_FOLDER, 0700) == 0;
    for (size_t i = 0; ok && i < json_array_size(evidence); i++) {
        AUTO_FREE char *name = evidence_folder(i);
        if (strcmp(json_text_at(json_array_get(evidence, i), "folder"), name) != 0)
            continue;
        json_object_set(folders, name, json_true());
        ok = mkdirat(parent, name, 0700) == 0;
    }
    return ok || fail_errno(error, "cannot unpack the bundle");
}

static bool has_place(const char *name, const json_t *folders)
{
    AUTO_FREE char *parent = path_parent(name);
    return strcmp(name, SAVED_LEDGER_FILE) == 0 || strcmp(name, PROOFS_FILE) == 0 ||
           (json_object_get(folders, parent) && is_portable_name(path_name(name)));
}

static bool await_files(Unpacking *unpacking, const json_t *manifest, Error *error)
{
    const json_t *evidence = json_at(manifest, "predicate.evidence");
    int64_t version = json_number_at(manifest, "predicate.format");
    if (version != BUNDLE_FORMAT) {
        error_set(error, "the bundle has format %" PRId64 "; upgrade cloche to read it", version);
        error->code = EPROTONOSUPPORT;
        return false;
    }
    if (json_array_size(json_at(manifest, "subject")) > MOST_BUNDLED_FILES ||
        json_array_size(evidence) > MOST_EVIDENCE)
        return fail(error, "the manifest lists more than %d files, or %d records of evidence",
                    MOST_BUNDLED_FILES, MOST_EVIDENCE);
    AUTO_JSON json_t *folders = json_object();
    if (!make_record_folders(evidence, unpacking->folder, folders, error))
        return false;
    size_t index;
    const json_t *subject;
    json_array_foreach (json_at(manifest, "subject"), index, subject) {
        const char *name = json_text_at(subject, "name");
        if (!has_place(name, folders) || json_object_get(unpacking->awaited, name))
            return fail(error, "the manifest lists '%.100s', which has no place in a bundle", name);
        json_object_set_new(unpacking->awaited, name,
                            json_string(json_text_at(subject, "digest.sha256")));
    }
    return true;
}

static bool store(const Unpacking *unpacking, Digest *digest, Error *error)
{
    AUTO_CLOSE int fd =
        open_beneath(unpacking->folder, unpacking->name, O_WRONLY | O_CREAT | O_EXCL);
    Sha256 hash;
    sha256_begin(&hash);
    char chunk[64 * KIB];
    int64_t left = unpacking->size;
    for (ssize_t length; fd >= 0 && left; left -= length) {
        length = archive_read_data(unpacking->tar, chunk, sizeof chunk);
        if (length <= 0 || length > left)
            return damaged(unpacking, error);
        if (!write_all(fd, chunk, (size_t)length))
            break;
        sha256_add(&hash, chunk, (size_t)length);
    }
    *digest = sha256_end(&hash);
    return (fd >= 0 && !left) ||
           fail_errno(error, "cannot unpack %s; set TMPDIR to a folder with room", unpacking->name);
}

static bool take_file(Unpacking *unpacking, Error *error)
{
    const char *name = unpacking->name;
    const json_t *expected = json_object_get(unpacking->awaited, name);
    Digest digest;
    if (!expected)
        return fail(error, "%.100s was added: the manifest does not list it", name);
    if (json_is_null(expected))
        return fail(error, "%s is in the bundle twice", name);
    if (!store(unpacking, &digest, error))
        return false;
    if (strcmp(digest.hex, json_string_value(expected)) != 0)
        return fail(error, "%s was changed after the bundle was signed", name);
    json_object_set(unpacking->awaited, name, json_null());
    return true;
}

static bool take_files(Unpacking *unpacking, Error *error)
{
    do {
        if (!next_entry(unpacking, error) || (unpacking->name && !take_file(unpacking, error)))
            return false;
    } while (unpacking->name);
    const char *name;
    const json_t *expected;
    json_object_foreach (unpacking->awaited, name, expected)
        if (!json_is_null(expected))
            return fail(error, "%s is missing from the bundle", name);
    return true;
}

// It reads on past the archive's end, so that nothing can be appended unseen.
static bool open_archive(Unpacking *unpacking, int fd, Error *error)
{
    struct archive *tar = unpacking->tar;
    return (archive_read_support_format_tar(tar) == ARCHIVE_OK &&
            archive_read_set_options(tar, "tar:read_concatenated_archives,tar:!mac-ext") ==
                ARCHIVE_OK &&
            archive_read_open_fd(tar, fd, 64 * KIB) == ARCHIVE_OK) ||
           damaged(unpacking, error);
}

json_t *bundle_unpack(int fd, int folder, const TrustedKeys *trusted, Digest *signer, Error *error)
{
    struct stat status;
    AUTO_JSON json_t *awaited = json_pack("{sn}", MANIFEST_FILE);
    Unpacking unpacking = {archive_read_new(), fstat(fd, &status) == 0 ? status.st_size : 0, folder,
                           awaited};
    AUTO_JSON json_t *manifest = open_archive(&unpacking, fd, error)
                                     ? read_manifest(&unpacking, trusted, signer, error)
                                     : NULL;
    bool ok = manifest && await_files(&unpacking, manifest, error) && take_files(&unpacking, error);
    archive_read_free(unpacking.tar);
    return ok ? json_incref(json_at(manifest, "predicate")) : NULL;
}
