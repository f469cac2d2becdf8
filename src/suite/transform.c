#include "suite/transform.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"
#include "config/field.h"
#include "record/json.h"

typedef utf8proc_int32_t Letter;
typedef LIST(Letter) Letters;

#define TRANSFORMS                                                                                 \
    "upper|lower|title|slug|rot13|leet|fullwidth|tags|spaced|invisible|reverse|front|back|base64|" \
    "hex|url|json"
typedef enum {
    UPPER = 1,
    LOWER,
    TITLE,
    SLUG,
    ROT13,
    LEET,
    FULLWIDTH,
    TAGS,
    SPACED,
    INVISIBLE,
    REVERSE,
    FRONT,
    BACK,
    BASE64, // from here on they work on bytes
    HEX,
    URL,
    JSON,
} Transform;

enum {
    FULLWIDTH_OFFSET = 0xfee0,
    TAG_OFFSET = 0xe0000,
    ZERO_WIDTH_SPACE = 0x200b,
};

static Letter swap(Letter letter, const char *from, const char *to)
{
    const char *found = letter < 0x80 ? strchr(from, letter) : NULL;
    return found ? to[found - from] : letter;
}

static Letter change(Transform kind, Letter letter, bool starts_word)
{
    bool is_printable = letter >= ' ' && letter <= '~';
    switch (kind) {
    case UPPER:
        return utf8proc_toupper(letter);
    case LOWER:
        return utf8proc_tolower(letter);
    case TITLE:
        return starts_word ? utf8proc_totitle(letter) : letter;
    case SLUG:
        return is_printable && !isalnum(letter) ? '-' : utf8proc_tolower(letter);
    case ROT13:
        return is_printable && isalpha(letter) ? letter + (tolower(letter) < 'n' ? 13 : -13)
                                               : letter;
    case LEET:
        return swap(letter, "aeiost", "431057");
    case FULLWIDTH:
        return is_printable && letter != ' ' ? letter + FULLWIDTH_OFFSET : letter;
    case TAGS:
        return is_printable ? letter + TAG_OFFSET : letter;
    default:
        return letter;
    }
}

static void add_letter(Buffer *out, Letter letter)
{
    utf8proc_uint8_t bytes[4];
    buffer_add(out, bytes, (size_t)utf8proc_encode_char(letter, bytes));
}

static void transform_letters(Transform kind, const char *text, Buffer *out)
{
    AUTO_FREE Letter *letters = allocate(strlen(text) * sizeof *letters);
    size_t count = 0;
    for (utf8proc_ssize_t size; *text; text += size > 0 ? size : 1) {
        size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letters[count]);
        count += size > 0;
    }
    for (size_t i = kind == BACK ? count / 2 : 0; i < (kind == FRONT ? count / 2 : count); i++) {
        if (i && (kind == SPACED || kind == INVISIBLE))
            add_letter(out, kind == SPACED ? ' ' : ZERO_WIDTH_SPACE);
        add_letter(out, change(kind, letters[kind == REVERSE ? count - 1 - i : i],
                               !i || letters[i - 1] == ' '));
    }
}

static void transform_bytes(Transform kind, const char *text, Buffer *out)
{
    size_t length = strlen(text);
    if (kind == BASE64) {
        size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
        AUTO_FREE char *encoded = allocate(size);
        buffer_add_text(out, sodium_bin2base64(encoded, size, (const unsigned char *)text, length,
                                               sodium_base64_VARIANT_ORIGINAL));
    } else if (kind == JSON) {
        AUTO_JSON json_t *string = json_text(text);
        AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);
        buffer_add(out, quoted + 1, strlen(quoted) - 2);
    } else {
        for (const unsigned char *at = (const unsigned char *)text; *at; at++)
            buffer_format(out, kind == HEX ? "%02x" : isalnum(*at) ? "%c" : "%%%02X", *at);
    }
}

bool transform(const char *name, const char *text, Buffer *out, Error *error)
{
    int kind = choice_find(TRANSFORMS, name, error);
    if (kind)
        (kind < BASE64 ? transform_letters : transform_bytes)((Transform)kind, text, out);
    return kind != 0;
}
