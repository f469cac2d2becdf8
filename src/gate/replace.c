#include "gate/replace.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "gate/base64.h"

enum {
    SHORTEST_ENCODED = 8 // a shorter form would match by chance
};

void needles_add(Needles *needles, const char *text, const char *replacement)
{
    EACH (needle, needles)
        if (strcmp(needle->text, text) == 0)
            return;
    if (*text)
        *APPEND(needles) = (Needle){copy_text(text), strlen(text), copy_text(replacement)};
}

void needles_free(Needles *needles)
{
    EACH (needle, needles) {
        free(needle->text);
        free(needle->replacement);
    }
    free(needles->items);
    *needles = (Needles){0};
}

// The characters that the value alone decides, when `shift` other bytes come before it.
static void add_base64(const char *value, size_t shift, Strings *forms)
{
    AUTO_FREE char *shifted = format("%*s%s", (int)shift, "", value);
    AUTO_FREE char *encoded = base64_encode((Bytes){shifted, strlen(shifted)});
    encoded[strlen(shifted) * 8 / 6] = '\0';
    char *core = encoded + (shift * 8 + 5) / 6;
    strings_add(forms, core);
    for (char *at = core; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    strings_add(forms, core);
}

typedef struct {
    const char *escaped; // NULL: all but letters, digits and those in `kept`
    const char *kept;
    const char *prefix;
    const char *suffix;
    const char *digits; // NULL: the character itself follows the prefix
} Escaping;

static char *escape(const char *value, const Escaping *way)
{
    Buffer out = buffer_with_maximum(8 * strlen(value));
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (way->escaped ? !strchr(way->escaped, *at) : isalnum(*at) || strchr(way->kept, *at))
            buffer_add(&out, at, 1);
        else if (way->digits)
            buffer_format(&out, "%s%c%c%s", way->prefix, way->digits[*at >> 4],
                          way->digits[*at & 0xf], way->suffix);
        else
            buffer_format(&out, "%s%c", way->prefix, *at);
    }
    return buffer_take(&out);
}

void needles_add_spellings(Needles *needles, const char *value, const char *replacement)
{
    static const char upper[] = "0123456789ABCDEF";
    static const char lower[] = "0123456789abcdef";
    static const Escaping ways[] = {
        {NULL, "-._~", "%", "", upper},      {NULL, "-._~", "%", "", lower},
        {NULL, "-._~/", "%", "", upper},     {NULL, "-._~!*'()", "%", "", upper},
        {"\"\\", NULL, "\\", "", NULL},      {"\"\\/", NULL, "\\", "", NULL},
        {"<>&", NULL, "\\u00", "", lower},   {"<>&'+", NULL, "\\u00", "", upper},
        {"<>&'=", NULL, "\\u00", "", lower}, {NULL, "-._", "&#x", ";", upper},
    };
    AUTO_STRINGS Strings forms = {0};
    for (size_t i = 0; i < COUNT(ways); i++)
        strings_take(&forms, escape(value, &ways[i]));
    for (size_t shift = 0; shift < 3; shift++)
        add_base64(value, shift, &forms);
    char *hex = hex_encode(value, strlen(value));
    strings_add(&forms, hex);
    for (char *at = hex; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    strings_take(&forms, hex);
    needles_add(needles, value, replacement);
    EACH (form, &forms)
        if (strlen(*form) >= SHORTEST_ENCODED)
            needles_add(needles, *form, replacement);
}

// Where the needle next starts, whole or, unless `last`, cut off by the end. Else the length.
static size_t find(const Needle *needle, Bytes text, size_t from, bool last)
{
    const char *end = text.data + text.length;
    const char *found = memmem(text.data + from, text.length - from, needle->text, needle->length);
    if (found || last)
        return (size_t)((found ? found : end) - text.data);
    const char *at = text.length - from < needle->length ? text.data + from : end - needle->length;
    for (; (at = memchr(at, *needle->text, (size_t)(end - at))); at++)
        if (memcmp(at, needle->text, (size_t)(end - at)) == 0)
            return (size_t)(at - text.data);
    return text.length;
}

// Returns how much of the text is settled. Of two needles at one place, the longer wins.
static size_t replace_within(const Needles *needles, Bytes text, bool last, Buffer *out)
{
    AUTO_FREE size_t *places = allocate(needles->count * sizeof *places);
    for (size_t at = 0;;) {
        size_t first = 0;
        for (size_t i = 0; i < needles->count; i++) {
            if (places[i] < at || !at)
                places[i] = find(&needles->items[i], text, at, last);
            if (places[i] < places[first] ||
                (places[i] == places[first] &&
                 needles->items[i].length > needles->items[first].length))
                first = i;
        }
        buffer_add(out, text.data + at, places[first] - at);
        if (places[first] + needles->items[first].length > text.length)
            return places[first];
        buffer_add_text(out, needles->items[first].replacement);
        at = places[first] + needles->items[first].length;
    }
}

void replacer_add(Replacer *replacer, Bytes piece, bool last, Buffer *out)
{
    if (!replacer->needles || !replacer->needles->count) {
        buffer_add(out, piece.data, piece.length);
        return;
    }
    AUTO_BUFFER Buffer joined = replacer->tail;
    replacer->tail = buffer_with_maximum(SIZE_MAX / 2); // shorter than a needle, between calls
    if (joined.length) {
        buffer_add(&joined, piece.data, piece.length);
        piece = (Bytes){joined.data, joined.length};
    }
    size_t settled = piece.length ? replace_within(replacer->needles, piece, last, out) : 0;
    if (settled < piece.length)
        buffer_add(&replacer->tail, piece.data + settled, piece.length - settled);
}

char *replace_all(const Needles *needles, const char *text)
{
    Buffer out = buffer_with_maximum(SIZE_MAX / 2);
    replacer_add(&(Replacer){needles}, (Bytes){text, strlen(text)}, true, &out);
    return buffer_take(&out);
}
