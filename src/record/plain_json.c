// Each step yields the place after what it read, or NULL. None reads past a NUL.
#include "record/plain_json.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    DEEPEST = 16,
    MOST_KEYS = 48,
    MOST_DIGITS = 18, // such a number cannot overflow
};

typedef struct {
    const char *text;
    size_t length;
} Key;

static const char *skip_value(const char *at, int depth);

// Of \u, only the control characters: NUL and surrogates have rules of their own.
static const char *skip_escape(const char *at)
{
    if (*at != 'u')
        return *at && strchr("\"\\/bfnrt", *at) ? at + 1 : NULL;
    return strncmp(at, "u00", 3) == 0 && isxdigit((unsigned char)at[3]) &&
                   isxdigit((unsigned char)at[4]) && (at[3] != '0' || at[4] != '0')
               ? at + 5
               : NULL;
}

// A key may have no escape, since two spellings of one key would not compare equal.
static const char *skip_string(const char *at, bool is_key)
{
    if (*at++ != '"')
        return NULL;
    const char *start = at;
    unsigned char bits = 0;
    for (;;) {
        unsigned char byte;
        while ((byte = (unsigned char)*at++) >= ' ' && byte != '"' && byte != '\\')
            bits |= byte;
        if (byte == '"')
            return bits < 0x80 || is_utf8(start, (size_t)(at - start)) ? at : NULL;
        if (byte != '\\' || is_key || !(at = skip_escape(at)))
            return NULL;
    }
}

static const char *skip_digits(const char *at, long most)
{
    const char *start = at;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > start && at - start <= most ? at : NULL;
}

static const char *skip_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at, MOST_DIGITS);
    if (at && *at == '.')
        at = skip_digits(at + 1, 2L * MOST_DIGITS);
    if (at && *at == 'e')
        at = skip_digits(at + 1 + (at[1] == '-'), 2);
    return at;
}

static bool has_key(const Key *keys, size_t count, Key key)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i].length == key.length && memcmp(keys[i].text, key.text, key.length) == 0)
            return true;
    return false;
}

static const char *skip_members(const char *at, int depth)
{
    Key keys[MOST_KEYS];
    for (size_t count = 0; count < MOST_KEYS; count++) {
        const char *end = skip_string(at, true);
        if (!end || *end != ':')
            return NULL;
        keys[count] = (Key){at, (size_t)(end - at)};
        if (has_key(keys, count, keys[count]) || !(at = skip_value(end + 1, depth)))
            return NULL;
        if (*at++ != ',')
            return at[-1] == '}' ? at : NULL;
    }
    return NULL;
}

static const char *skip_items(const char *at, int depth)
{
    while ((at = skip_value(at, depth)))
        if (*at++ != ',')
            return at[-1] == ']' ? at : NULL;
    return NULL;
}

static const char *skip_word(const char *at, const char *word)
{
    return starts_with(at, word) ? at + strlen(word) : NULL;
}

static const char *skip_value(const char *at, int depth)
{
    if (depth > DEEPEST)
        return NULL;
    switch (*at) {
    case '"':
        return skip_string(at, false);
    case '{':
        return at[1] == '}' ? at + 2 : skip_members(at + 1, depth + 1);
    case '[':
        return at[1] == ']' ? at + 2 : skip_items(at + 1, depth + 1);
    case 't':
        return skip_word(at, "true");
    case 'f':
        return skip_word(at, "false");
    case 'n':
        return skip_word(at, "null");
    default:
        return skip_number(at);
    }
}

bool is_plain_json_object(const char *bytes, size_t length)
{
    return length && *bytes == '{' && skip_value(bytes, 0) == bytes + length;
}
