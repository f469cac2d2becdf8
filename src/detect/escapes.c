// Undoes URL and JSON escapes. What is no valid escape stays as it is. A form's "+" stays too,
// since it may be base64's: the matchers take it for a space where one can stand.
#include <string.h>

#include "detect/search.h"

typedef struct {
    size_t taken; // 0 if there is no escape here
    size_t length;
    uint8_t bytes[4];
} Escape;

typedef struct {
    const char *name;
    uint8_t lead;
    Escape (*read)(const View *view, size_t at);
} Escaping;

// -1 unless there are `count` hex digits.
static int read_hex(const View *view, size_t at, size_t count)
{
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = hex_value(peek(view, at + i));
        if (digit < 0)
            return -1;
        value = value * 16 + digit;
    }
    return value;
}

static Escape read_hex_byte(const View *view, size_t at, size_t lead_length)
{
    int byte = read_hex(view, at + lead_length, 2);
    return byte < 0 ? (Escape){0} : (Escape){lead_length + 2, 1, {byte}};
}

static Escape read_percent(const View *view, size_t at)
{
    return read_hex_byte(view, at, 1);
}

static Escape as_utf8(unsigned point, size_t taken)
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    Escape escape = {taken, 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)};
    for (size_t i = escape.length - 1; i > 0; i--, point >>= 6)
        escape.bytes[i] = 0x80 | (point & 0x3f);
    escape.bytes[0] = leads[escape.length] | point;
    return escape;
}

static Escape read_code_point(const View *view, size_t at)
{
    int high = read_hex(view, at + 2, 4);
    if (high < 0)
        return (Escape){0};
    int low =
        high >> 10 == 0x36 && has_text_at(view, at + 6, "\\u") ? read_hex(view, at + 8, 4) : 0;
    if (low >= 0xdc00 && low <= 0xdfff)
        return as_utf8(0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)), 12);
    return as_utf8(high, 6);
}

// \xNN is not JSON, but it is how most languages print a byte.
static Escape read_backslash(const View *view, size_t at)
{
    static const uint8_t meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    uint8_t letter = peek(view, at + 1);
    if (letter == 'u')
        return read_code_point(view, at);
    if (letter == 'x')
        return read_hex_byte(view, at, 2);
    return meanings[letter] ? (Escape){2, 1, {meanings[letter]}} : (Escape){0};
}

// Where the next escape starts, or the view's end.
static size_t next_escape(const View *view, const Escaping *escaping, size_t at, Escape *escape)
{
    const uint8_t *lead;
    while ((lead = memchr(view->bytes + at, escaping->lead, view->length - at))) {
        at = lead - view->bytes;
        *escape = escaping->read(view, at);
        if (escape->taken)
            return at;
        at++;
    }
    *escape = (Escape){0};
    return view->length;
}

// No escape is shorter than what it stands for, so a window's size is enough.
typedef struct {
    uint8_t bytes[WINDOW_SIZE];
    Origin origins[WINDOW_SIZE];
    size_t length;
} Unescaped;

static void add_unchanged(Unescaped *out, const View *view, size_t start, size_t end)
{
    memcpy(out->bytes + out->length, view->bytes + start, end - start);
    Origin *origins = out->origins + out->length;
    if (view->origins)
        memcpy(origins, view->origins + start, (end - start) * sizeof *origins);
    else
        for (size_t at = start; at < end; at++)
            *origins++ = (Origin){at, at + 1};
    out->length += end - start;
}

static void add_escape(Unescaped *out, const View *view, size_t at, const Escape *escape)
{
    Origin origin = {origin_of(view, at).start, origin_of(view, at + escape->taken - 1).end};
    for (size_t i = 0; i < escape->length; i++) {
        out->bytes[out->length] = escape->bytes[i];
        out->origins[out->length++] = origin;
    }
}

static void search_unescaped(const View *view, const Escaping *escaping)
{
    Escape escape;
    size_t at = next_escape(view, escaping, 0, &escape);
    if (!escape.taken)
        return;
    Unescaped out;
    out.length = 0;
    add_unchanged(&out, view, 0, at);
    while (escape.taken) {
        add_escape(&out, view, at, &escape);
        size_t after = at + escape.taken;
        at = next_escape(view, escaping, after, &escape);
        add_unchanged(&out, view, after, at);
    }
    search_decoded(view, escaping->name, out.bytes, out.origins, out.length);
}

void decode_escapes(const View *view)
{
    search_unescaped(view, &(Escaping){"url", '%', read_percent});
    search_unescaped(view, &(Escaping){"json", '\\', read_backslash});
}
