// Decodes without iconv, which a static program cannot use: glibc loads its converters as modules.
#include "table/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "base/memory.h"

#define CHUNK (64 * KIB)
#define WINDOW (2 * LONGEST_ROW)

enum {
    LONGEST_CHARACTER = 4,
    BLOCK = 16
};

static const char mixed[] = "this line mixes UTF-8 with another encoding; save the file as UTF-8";

// Stops short only at the end of the file.
static void read_chunk(Source *source)
{
    while (!source->has_ended && source->raw.length < CHUNK) {
        char *room = buffer_room(&source->raw, CHUNK);
        ssize_t length = read(source->fd, room, CHUNK);
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            source->problem = strerror(errno);
        size_t count = length > 0 ? (size_t)length : 0;
        buffer_extend(&source->raw, count);
        if (source->echo.out)
            buffer_add(&source->echo.bytes, room, count);
        source->read += (int64_t)count;
        source->has_ended = length <= 0;
    }
}

// Each decoder yields the bytes that it used, or sets the source's problem.
static size_t decode_utf16(Source *source, const uint8_t *bytes, size_t length, int32_t *point)
{
    size_t high = source->encoding == ENCODING_UTF16_LITTLE;
    *point = length >= 2 ? bytes[high] << 8 | bytes[1 - high] : 0xdc00;
    if (*point < 0xd800 || *point > 0xdfff)
        return 2;
    int32_t second = length >= 4 ? bytes[2 + high] << 8 | bytes[3 - high] : 0;
    if (*point >= 0xdc00 || second < 0xdc00 || second > 0xdfff)
        source->problem = "the UTF-16 text is broken or cut short; save the file as UTF-8";
    *point = 0x10000 + (*point & 0x3ff) * 0x400 + (second & 0x3ff);
    return 4;
}

int32_t point_from_windows(uint8_t byte)
{
    static const uint16_t points[] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    return byte >= 0x80 && byte < 0xa0 ? points[byte - 0x80] : byte;
}

static size_t decode_bytes(Source *source, const uint8_t *bytes, size_t length, int32_t *point)
{
    utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)length, point);
    if (source->encoding == ENCODING_ASCII && *bytes >= 0x80)
        source->encoding = size > 0 ? ENCODING_UTF8 : ENCODING_WINDOWS;
    if (source->encoding != ENCODING_WINDOWS) {
        if (size <= 0)
            source->problem = mixed;
        return size > 0 ? (size_t)size : 1;
    }
    // UTF-8's accents, punctuation and emoji, which real Windows text never happens to spell.
    if (size > 1 && strchr("\xc2\xc3\xe2\xf0", *bytes))
        source->problem = mixed;
    *point = point_from_windows(*bytes);
    return 1;
}

static void add_character(Source *source, int32_t point)
{
    bool ends_pair = point == '\n' && source->follows_return;
    source->follows_return = point == '\r';
    uint8_t bytes[LONGEST_CHARACTER];
    if (!point)
        source->problem = "the file holds a NUL character; remove it, or save the file as UTF-8";
    else if (!ends_pair)
        buffer_add(&source->text, bytes,
                   (size_t)utf8proc_encode_char(point == '\r' ? '\n' : point, bytes));
}

static bool is_plain(uint8_t byte)
{
    return ((int8_t)byte > 0) & (byte != '\r');
}

// With no early exit, so that the compiler tests it all at once.
static bool is_plain_block(const uint8_t *bytes)
{
    uint8_t others = 0;
    for (size_t i = 0; i < BLOCK; i++)
        others |= !is_plain(bytes[i]);
    return !others;
}

// Copies the run of bytes that need no decoding.
static size_t add_plain(Source *source, const uint8_t *bytes, size_t length)
{
    size_t count = 0;
    while (count + BLOCK <= length && is_plain_block(bytes + count))
        count += BLOCK;
    while (count < length && is_plain(bytes[count]))
        count++;
    buffer_add(&source->text, bytes, count);
    return count;
}

static void decode_chunk(Source *source)
{
    const uint8_t *bytes = (const uint8_t *)buffer_text(&source->raw);
    size_t length = source->raw.length;
    size_t end = source->has_ended ? length : length - LONGEST_CHARACTER;
    bool is_wide = source->encoding >= ENCODING_UTF16_LITTLE;
    size_t at = 0;
    while (at < end && !source->problem) {
        if (!is_wide && !source->follows_return)
            at += add_plain(source, bytes + at, end - at);
        if (at == end)
            break;
        int32_t point;
        at += (is_wide ? decode_utf16 : decode_bytes)(source, bytes + at, length - at, &point);
        if (!source->problem)
            add_character(source, point);
    }
    buffer_drop_front(&source->raw, source->problem ? length : at);
}

static size_t count_lines(const char *from, const char *to)
{
    size_t count = 0;
    for (; (from = memchr(from, '\n', (size_t)(to - from))); from++)
        count++;
    return count;
}

static void refill(Source *source)
{
    if (source->echo.out) {
        source_copy_to(source, buffer_text(&source->text) + source->at);
        buffer_drop_front(&source->echo.bytes, source->echo.at);
        source->echo.at = source->echo.text_at = 0;
    }
    buffer_drop_front(&source->text, source->at);
    source->at = 0;
    while (source->text.length < WINDOW && !source->problem &&
           (source->raw.length || !source->has_ended)) {
        read_chunk(source);
        decode_chunk(source);
    }
    const char *text = buffer_text(&source->text);
    if (source->problem)
        source->problem_line = source->line + count_lines(text, text + source->text.length);
}

const char *source_peek(Source *source)
{
    bool has_more = !source->problem && (source->raw.length || !source->has_ended);
    if (has_more && source->text.length - source->at <= LONGEST_ROW + LONGEST_CHARACTER)
        refill(source);
    return buffer_text(&source->text) + source->at;
}

void source_move_to(Source *source, const char *place)
{
    const char *here = buffer_text(&source->text) + source->at;
    source->line += count_lines(here, place);
    source->at += (size_t)(place - here);
}

const char *source_skip_blanks(Source *source)
{
    for (;;) {
        const char *text = source_peek(source);
        size_t blanks = strspn(text, " \t\n");
        if (!blanks)
            return text;
        source_move_to(source, text + blanks);
    }
}

static bool is_text(const Buffer *raw, Error *error)
{
    static const char *const kinds[][2] = {
        {"PK\3\4", "an Excel workbook or a zip archive; save the sheet as CSV, or unpack it"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
        {"\x1f\x8b", "compressed with gzip; unpack it with gunzip"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd"},
        {"PAR1\x15", "Parquet; export it as CSV or JSON Lines"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the data with 'git lfs pull'"},
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (strncmp(buffer_text(raw), kinds[i][0], strlen(kinds[i][0])) == 0)
            return fail(error, "the file is %s", kinds[i][1]);
    return true;
}

// Without a mark, UTF-16 shows by its NULs, which fall on one side of each pair.
static Encoding unmarked_encoding(const Buffer *raw)
{
    size_t nuls[2] = {0};
    size_t length = raw->length < 64 ? raw->length : 64;
    for (size_t i = 0; i < length; i++)
        nuls[i % 2] += !raw->data[i];
    if (nuls[0] + nuls[1] < 2 || (nuls[0] <= nuls[1] * 4 && nuls[1] <= nuls[0] * 4))
        return ENCODING_ASCII;
    return nuls[1] > nuls[0] ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
}

static Encoding take_mark(Buffer *raw)
{
    static const char *const marks[] = {[ENCODING_UTF8] = "\xef\xbb\xbf",
                                        [ENCODING_UTF16_LITTLE] = "\xff\xfe",
                                        [ENCODING_UTF16_BIG] = "\xfe\xff"};
    for (size_t i = 0; i < COUNT(marks); i++) {
        if (marks[i] && strncmp(buffer_text(raw), marks[i], strlen(marks[i])) == 0) {
            buffer_drop_front(raw, strlen(marks[i]));
            return (Encoding)i;
        }
    }
    return unmarked_encoding(raw);
}

static int open_input(const char *path)
{
    return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
}

bool source_open(Source *source, const char *path, FILE *copy, Error *error)
{
    *source = (Source){.fd = open_input(path),
                       .echo = {copy, buffer_with_maximum(8 * WINDOW)},
                       .raw = buffer_with_maximum(2 * CHUNK),
                       .text = buffer_with_maximum(2 * WINDOW),
                       .line = 1};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (S_ISDIR(status.st_mode))
        return fail(error, "%s is a folder; name a file in it", path);
    read_chunk(source);
    if (source->problem)
        return fail(error, "cannot read %s: %s", path, source->problem);
    source->size = S_ISREG(status.st_mode) ? status.st_size : 0;
    source->encoding = take_mark(&source->raw);
    if (copy) {
        source->echo.at = source->echo.bytes.length - source->raw.length;
        fwrite(buffer_text(&source->echo.bytes), 1, source->echo.at, copy);
    }
    return is_text(&source->raw, error) || fail_within(error, "%s:1", path);
}

void source_close(Source *source)
{
    close_fd(&source->fd);
    buffer_free(&source->raw);
    buffer_free(&source->echo.bytes);
    buffer_free(&source->text);
}
