// Compressed files and tar, within limits.
#define ZLIB_CONST
#include "modelfile/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"

#define FREELY_UNPACKED (64 * MIB)
#define DEFAULT_HELD (1024 * MIB)
#define CHUNK (64 * KIB)

enum {
    GREATEST_RATIO = 100,
    TAR_BLOCK = 512,
    CHECKSUM_AT = 148,
    CHECKSUM_SIZE = 8,
};

static size_t less(size_t from, size_t taken)
{
    return from > taken ? from - taken : 0;
}

static size_t room_left(const Inspection *inspection)
{
    size_t in_all =
        less(FREELY_UNPACKED + GREATEST_RATIO * inspection->file_size, inspection->unpacked);
    size_t at_once = less(inspection->most_unpacked ? inspection->most_unpacked : DEFAULT_HELD,
                          inspection->held);
    return in_all < at_once ? in_all : at_once;
}

static void refuse_size(Inspection *inspection)
{
    inspection_add(inspection, GRADE_UNKNOWN, "too_large",
                   "it unpacks to over %d times its size, or to over half of --memory",
                   GREATEST_RATIO);
}

bool may_unpack(Inspection *inspection, uint64_t size)
{
    bool may = size <= room_left(inspection);
    if (may)
        inspection->unpacked += size;
    else
        refuse_size(inspection);
    return may;
}

Buffer unpacking_buffer(const Inspection *inspection)
{
    return buffer_with_maximum(room_left(inspection));
}

static void account_for(Inspection *inspection, const Buffer *out, bool is_whole)
{
    inspection->unpacked += out->length;
    if (out->overflowed)
        refuse_size(inspection);
    else if (!is_whole)
        inspection_add(inspection, GRADE_UNKNOWN, "truncated",
                       "its packed data is cut short or damaged");
}

void inflate_into(Inspection *inspection, Bytes packed, int window, Buffer *out)
{
    z_stream stream = {0};
    uint8_t chunk[CHUNK];
    int status = inflateInit2(&stream, window);
    while (status == Z_OK && !out->overflowed) {
        stream.next_in = packed.data;
        stream.avail_in = (uInt)(packed.size < MIB ? packed.size : MIB);
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        packed = bytes_after(packed, (size_t)(stream.next_in - packed.data));
        buffer_add(out, chunk, sizeof chunk - stream.avail_out);
    }
    inflateEnd(&stream);
    account_for(inspection, out, status == Z_STREAM_END && !packed.size);
}

static void inspect_held(Inspection *inspection, const char *name, const Buffer *contents)
{
    inspection->held += contents->length;
    inspect_member(inspection, name, bytes_in(contents));
    inspection->held -= contents->length;
}

// A member that lies whole in `source` is read in place.
static void inspect_entry(Inspection *inspection, struct archive *archive, const char *name,
                          Bytes source, int64_t size)
{
    AUTO_BUFFER Buffer contents = unpacking_buffer(inspection);
    const void *block;
    size_t length;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(archive, &block, &length, &offset)) == ARCHIVE_OK) {
        if (!offset && (int64_t)length == size &&
            (uintptr_t)block - (uintptr_t)source.data < source.size) {
            inspect_member(inspection, name, (Bytes){block, length});
            return;
        }
        if (length && ((size_t)offset != contents.length || !buffer_add(&contents, block, length)))
            break;
    }
    account_for(inspection, &contents, status == ARCHIVE_EOF);
    if (contents.length || status == ARCHIVE_EOF)
        inspect_held(inspection, name, &contents);
}

void check_member_name(Inspection *inspection, const char *name)
{
    AUTO_STRINGS Strings parts = strings_split(name, "/\\");
    if (*name == '/' || *name == '\\' || strings_has(&parts, ".."))
        inspection_add(inspection, GRADE_UNSAFE, "path_escape",
                       "%.200s would be unpacked outside its folder", name);
}

// True if it came to the end, and found something on the way.
static bool inspect_entries(Inspection *inspection, struct archive *archive, Bytes bytes)
{
    struct archive_entry *entry;
    int status = archive_read_open_memory(archive, bytes.data, bytes.size);
    size_t files = 0;
    for (size_t count = 0; status >= ARCHIVE_WARN && count < MOST_MEMBERS; count++) {
        status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
        bool is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
        check_member_name(inspection, name);
        if (is_file)
            inspect_entry(inspection, archive, name, bytes, archive_entry_size(entry));
        else if (archive_entry_filetype(entry) != AE_IFDIR)
            inspection_add(inspection, GRADE_UNKNOWN, "special_file",
                           "%.200s is a link or a special file", name);
        files += is_file;
        if (inspection_has(inspection, "too_large"))
            break;
    }
    return status == ARCHIVE_EOF && files;
}

void inspect_zip_stream(Inspection *inspection, Bytes bytes)
{
    struct archive *archive = archive_read_new();
    archive_read_support_format_zip_streamable(archive);
    inspect_entries(inspection, archive, bytes);
    archive_read_free(archive);
}

// By the checksum alone, as Python decides.
static bool is_tar(const char *name, Bytes bytes)
{
    (void)name;
    if (bytes.size < TAR_BLOCK)
        return false;
    int64_t stated = 0, sum = 0, signed_sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++) {
        bool is_checksum = i - CHECKSUM_AT < CHECKSUM_SIZE;
        uint8_t byte = bytes.data[i];
        if (is_checksum && byte >= '0' && byte <= '7')
            stated = stated * 8 + (byte - '0');
        else if (is_checksum && byte && byte != ' ')
            return HAS_MAGIC(bytes_after(bytes, 257), "ustar");
        sum += is_checksum ? ' ' : byte;
        signed_sum += is_checksum ? ' ' : (int8_t)byte;
    }
    return stated && (stated == sum || stated == signed_sum);
}

static bool is_zeros(Bytes bytes)
{
    return bytes.size >= TAR_BLOCK && !*bytes.data &&
           memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
}

static void inspect_tar(Inspection *inspection, const char *name, Bytes bytes)
{
    (void)name;
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    if (!inspect_entries(inspection, archive, bytes) ||
        !is_zeros(bytes_after(bytes, (uint64_t)archive_read_header_position(archive))))
        inspection_add(inspection, GRADE_UNKNOWN, "archive_broken",
                       "the tar is empty, or could not be read to its end");
    archive_read_free(archive);
}

static bool is_zlib(Bytes bytes)
{
    return bytes.size > 2 && bytes.data[0] == 0x78 && (0x7800 + bytes.data[1]) % 31 == 0 &&
           !(bytes.data[1] & 0x20);
}

static bool is_compressed(const char *name, Bytes bytes)
{
    (void)name;
    return HAS_MAGIC(bytes, "\x1f\x8b") || HAS_MAGIC(bytes, "BZh") ||
           HAS_MAGIC(bytes, "\3757zXZ\0") || HAS_MAGIC(bytes, "\x5d\0\0") || is_zlib(bytes);
}

static void inspect_filtered(Inspection *inspection, const char *name, Bytes bytes)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open_memory(archive, bytes.data, bytes.size) == ARCHIVE_OK &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK &&
        archive_filter_count(archive) > 1)
        inspect_entry(inspection, archive, name, bytes, -1);
    else
        account_for(inspection, &(Buffer){0}, false);
    archive_read_free(archive);
}

static void inspect_compressed(Inspection *inspection, const char *name, Bytes bytes)
{
    const char *dot = strrchr(name, '.');
    bool has_suffix = dot && dot[1] && strstr(".gz .bz2 .xz .lzma .z ", dot);
    AUTO_FREE char *inner = format("%.*s", has_suffix ? (int)(dot - name) : 255, name);
    if (!is_zlib(bytes)) {
        inspect_filtered(inspection, inner, bytes);
        return;
    }
    AUTO_BUFFER Buffer contents = unpacking_buffer(inspection);
    inflate_into(inspection, bytes, MAX_WBITS, &contents);
    inspect_held(inspection, inner, &contents);
}

const ModelFormat tar_format = {"tar", is_tar, inspect_tar};
const ModelFormat compressed_format = {"compressed", is_compressed, inspect_compressed};
