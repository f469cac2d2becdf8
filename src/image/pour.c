#include "image/pour.h"

#include <archive.h>
#include <unistd.h>
#include <zlib.h>

#include "base/files.h"
#include "image/source.h"
#include "record/digest.h"

// Each byte is read once, so what is hashed is what is expanded.
typedef struct {
    SourceRange left;
    Sha256 hash;
    bool is_hashed;
    unsigned char block[128 * KIB];
} Tap;

static la_ssize_t read_block(struct archive *reader, void *context, const void **block)
{
    (void)reader;
    Tap *tap = context;
    size_t wanted =
        tap->left.size < (int64_t)sizeof tap->block ? (size_t)tap->left.size : sizeof tap->block;
    ssize_t length = pread(tap->left.fd, tap->block, wanted, tap->left.offset);
    if (length > 0) {
        sha256_add(&tap->hash, tap->block, tap->is_hashed ? (size_t)length : 0);
        tap->left.offset += length;
        tap->left.size -= length;
    }
    *block = tap->block;
    return length;
}

static bool refuse_stream(const char *why, Error *error)
{
    return fail(error, "its compressed data is damaged (%s); get it again", why);
}

// libarchive does not check gzip's checksum, which is all that guards a bare tarball.
static bool expand_gzip(Tap *tap, int output, Error *error)
{
    static unsigned char plain[256 * KIB];
    z_stream stream = {0};
    int status = inflateInit2(&stream, MAX_WBITS + 16);
    while (status == Z_OK || status == Z_STREAM_END) {
        const void *block;
        la_ssize_t length = stream.avail_in ? 0 : read_block(NULL, tap, &block);
        if (length > 0) {
            stream.next_in = tap->block;
            stream.avail_in = (unsigned)length;
        }
        if (status == Z_STREAM_END && (!stream.avail_in || !*stream.next_in)) // or padding
            break;
        if (status == Z_STREAM_END)
            inflateReset(&stream);
        stream.next_out = plain;
        stream.avail_out = sizeof plain;
        status = inflate(&stream, Z_NO_FLUSH);
        if (!write_all(output, plain, sizeof plain - stream.avail_out))
            status = Z_ERRNO;
    }
    bool ok = status == Z_STREAM_END ||
              refuse_stream(stream.msg ? stream.msg : "it ends too soon", error);
    inflateEnd(&stream);
    return ok;
}

static bool expand_other(Tap *tap, int output, Error *error)
{
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    accept_compressions(reader);
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
    int status = archive_read_open(reader, tap, NULL, read_block, NULL);
    status = status == ARCHIVE_OK ? archive_read_next_header(reader, &entry) : status;
    const void *block;
    size_t length;
    la_int64_t offset;
    while (status == ARCHIVE_OK &&
           (status = archive_read_data_block(reader, &block, &length, &offset)) == ARCHIVE_OK)
        status = write_all(output, block, length) ? ARCHIVE_OK : ARCHIVE_FATAL;
    bool ok = status == ARCHIVE_EOF || refuse_stream(archive_complaint(reader), error);
    archive_read_free(reader);
    return ok;
}

static bool find_blob(const CellView *view, const json_t *blob, SourceRange *range, Error *error)
{
    ImageSource source; // goes with the cell
    if (!blob)
        *range = (SourceRange){view->input, 0, lseek(view->input, 0, SEEK_END)};
    return !blob || (image_source_open(view->input, INT64_MAX, &source, error) &&
                     image_source_find(&source, json_text_at(blob, "path"), range, error) &&
                     blob_check_size(blob, range->size, error));
}

bool pour_blob(const CellView *view, const void *context, json_t *answer, Error *error)
{
    (void)answer;
    static Tap tap;
    if (!find_blob(view, context, &tap.left, error))
        return false;
    sha256_begin(&tap.hash);
    tap.is_hashed = json_at(context, "digest");
    unsigned char magic[2] = {0};
    bool is_gzip = tap.left.size >= 2 && pread(tap.left.fd, magic, 2, tap.left.offset) == 2 &&
                   magic[0] == 0x1f && magic[1] == 0x8b;
    bool is_expanded = (is_gzip ? expand_gzip : expand_other)(&tap, view->output, error);
    // A wrong digest explains a failure better than the decompressor can.
    for (const void *block; read_block(NULL, &tap, &block) > 0;)
        continue;
    return blob_check_digest(context, sha256_end(&tap.hash).hex, error) && is_expanded;
}
