#include "report/markup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"

// Unicode's tag characters mirror ASCII, and can carry a whole hidden message.
enum {
    TAGS = 0xe0000
};

static bool is_tag(int32_t point)
{
    return point >= TAGS + ' ' && point <= TAGS + '~';
}

static bool is_invisible(int32_t point)
{
    if (point < 0x7f)
        return point < ' ' && point != '\n' && point != '\t';
    const utf8proc_property_t *property = utf8proc_get_property(point);
    bool is_noncharacter = (point & 0xfffe) == 0xfffe || (point >= 0xfdd0 && point <= 0xfdef);
    bool is_filler = point == 0x115f || point == 0x1160 || point == 0x3164 || point == 0xffa0;
    return is_noncharacter || is_filler || property->ignorable ||
           (point >= TAGS && point < TAGS + 0x1000) || property->category == UTF8PROC_CATEGORY_CC ||
           property->category == UTF8PROC_CATEGORY_CF ||
           property->category == UTF8PROC_CATEGORY_ZL || property->category == UTF8PROC_CATEGORY_ZP;
}

static void put_character(FILE *out, int32_t point)
{
    static const char special[] = "<>&\"'";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    const char *found = point < 0x80 ? strchr(special, point) : NULL;
    uint8_t bytes[4];
    if (found)
        fputs(entities[found - special], out);
    else
        fwrite(bytes, 1, (size_t)utf8proc_encode_char(point, bytes), out);
}

// A byte that is not UTF-8 comes back negated.
static int32_t next_point(const char **text)
{
    int32_t point;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*text, -1, &point);
    if (size <= 0)
        return -(unsigned char)*(*text)++;
    *text += size;
    return point;
}

static void put_point(FILE *out, int32_t point, bool with_marks)
{
    if (point >= 0 && !is_invisible(point)) {
        put_character(out, point);
        return;
    }
    fputs(with_marks ? "<mark>" : "⟨", out);
    if (point < 0)
        fprintf(out, "\\x%02x", (unsigned)-point);
    else
        fprintf(out, "U+%04X", (unsigned)point);
    fputs(with_marks ? "</mark>" : "⟩", out);
}

static size_t put_text(FILE *out, const char *text, size_t most, bool with_marks)
{
    const char *tags_start = with_marks ? "<mark>tag characters: " : "⟨tag characters: ";
    const char *tags_end = with_marks ? "</mark>" : "⟩";
    bool in_tags = false;
    for (; *text && most; most--) {
        int32_t point = next_point(&text);
        if (is_tag(point) != in_tags)
            fputs(in_tags ? tags_end : tags_start, out);
        in_tags = is_tag(point);
        put_point(out, in_tags ? point - TAGS : point, with_marks);
    }
    fputs(in_tags ? tags_end : "", out);
    size_t left_out = 0;
    for (; *text; left_out++)
        next_point(&text);
    return left_out;
}

size_t markup_cut(FILE *out, const char *text, size_t most)
{
    return put_text(out, text, most, false);
}

size_t markup_marked(FILE *out, const char *text, size_t most)
{
    return put_text(out, text, most, true);
}

void markup(FILE *out, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    for (const char *percent; (percent = strchr(pattern, '%'));) {
        fwrite(pattern, 1, (size_t)(percent - pattern), out);
        if (starts_with(percent, "%s"))
            markup_cut(out, va_arg(arguments, const char *), SIZE_MAX);
        else if (starts_with(percent, "%zu"))
            fprintf(out, "%zu", va_arg(arguments, size_t));
        else if (starts_with(percent, "%.1f"))
            fprintf(out, "%.1f", va_arg(arguments, double));
        else if (starts_with(percent, "%%"))
            fputc('%', out);
        else
            abort();
        pattern = percent + 1 + strcspn(percent + 1, "suf%") + 1;
    }
    fputs(pattern, out);
    va_end(arguments);
}
