// The copy that a source makes: it finds each place of the decoded text among the file's own bytes.
#include <string.h>
#include <utf8proc.h>

#include "table/source.h"

static size_t utf8_size(int32_t point)
{
    return point < 0x80 ? 1 : point < 0x800 ? 2 : 3;
}

// Each of these passes the bytes that make `length` bytes of text. The echo ends in a NUL.
static const char *pass_utf8(const char *bytes, size_t length)
{
    for (const char *stop; (stop = memchr(bytes, '\r', length));) {
        length -= (size_t)(stop - bytes) + 1;
        bytes = stop + 1 + (stop[1] == '\n');
    }
    return bytes + length;
}

static const char *pass_windows(const char *bytes, size_t length)
{
    for (size_t made = 0; made < length; bytes += bytes[0] == '\r' && bytes[1] == '\n' ? 2 : 1)
        made += utf8_size(point_from_windows((uint8_t)*bytes));
    return bytes;
}

static int32_t unit_at(const char *bytes, bool is_little)
{
    return (uint8_t)bytes[is_little] << 8 | (uint8_t)bytes[!is_little];
}

static const char *pass_utf16(const char *bytes, const char *end, size_t length, bool is_little)
{
    for (size_t made = 0; made < length; bytes += 2) {
        int32_t unit = unit_at(bytes, is_little);
        made += unit >= 0xd800 && unit <= 0xdfff ? 2 : utf8_size(unit);
        if (unit == '\r' && end - bytes >= 4 && unit_at(bytes + 2, is_little) == '\n')
            bytes += 2;
    }
    return bytes;
}

void source_drop_to(Source *source, const char *place)
{
    Echo *echo = &source->echo;
    const char *bytes = buffer_text(&echo->bytes), *next = bytes + echo->at;
    size_t length = (size_t)(place - buffer_text(&source->text)) - echo->text_at;
    if (source->encoding <= ENCODING_UTF8)
        next = pass_utf8(next, length);
    else if (source->encoding == ENCODING_WINDOWS)
        next = pass_windows(next, length);
    else
        next = pass_utf16(next, bytes + echo->bytes.length, length,
                          source->encoding == ENCODING_UTF16_LITTLE);
    echo->at = (size_t)(next - bytes);
    echo->text_at += length;
}

void source_copy_to(Source *source, const char *place)
{
    Echo *echo = &source->echo;
    size_t start = echo->at;
    source_drop_to(source, place);
    fwrite(buffer_text(&echo->bytes) + start, 1, echo->at - start, echo->out);
}

static void put_windows(int32_t point, FILE *out)
{
    int byte = point < 0x80 ? point : 0x80;
    while (byte <= 0xff && point_from_windows((uint8_t)byte) != point)
        byte++;
    fputc(byte <= 0xff ? byte : '?', out);
}

static void put_unit(int32_t unit, bool is_little, FILE *out)
{
    fputc(is_little ? unit & 0xff : unit >> 8, out);
    fputc(is_little ? unit >> 8 : unit & 0xff, out);
}

static void put_utf16(int32_t point, bool is_little, FILE *out)
{
    if (point > 0xffff)
        put_unit(0xd800 + ((point - 0x10000) >> 10), is_little, out);
    put_unit(point > 0xffff ? 0xdc00 + (point & 0x3ff) : point, is_little, out);
}

void source_insert(Source *source, const char *text, size_t length)
{
    if (source->encoding <= ENCODING_UTF8) {
        fwrite(text, 1, length, source->echo.out);
        return;
    }
    for (const char *end = text + length; text < end;) {
        int32_t point;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, end - text, &point);
        text += size > 0 ? size : 1;
        point = size > 0 ? point : '?';
        if (source->encoding == ENCODING_WINDOWS)
            put_windows(point, source->echo.out);
        else
            put_utf16(point, source->encoding == ENCODING_UTF16_LITTLE, source->echo.out);
    }
}
