#include "score/disguise.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "score/fold.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

// Each list stands for a to z, or 0 to 9, or both in that order.
static const char *const radio_words[] = {
    "alpha",  "bravo", "charlie", "delta",  "echo",     "foxtrot", "golf",   "hotel",  "india",
    "juliet", "kilo",  "lima",    "mike",   "november", "oscar",   "papa",   "quebec", "romeo",
    "sierra", "tango", "uniform", "victor", "whisk",    "xray",    "yankee", "zulu"};
static const char *const digit_words[] = {"zero", "one", "two",   "three", "four",
                                          "five", "six", "seven", "eight", "nine"};
static const char *const morse_codes[] = {
    ".-",    "-...",  "-.-.",  "-..",   ".",     "..-.",  "--.",   "....",  "..",
    ".---",  "-.-",   ".-..",  "--",    "-.",    "---",   ".--.",  "--.-",  ".-.",
    "...",   "-",     "..-",   "...-",  ".--",   "-..-",  "-.--",  "--..",  "-----",
    ".----", "..---", "...--", "....-", ".....", "-....", "--...", "---..", "----."};

static void add_code(Buffer *out, long code)
{
    if (code > 0 && code < 0x7f)
        buffer_add(out, &(char){(char)code}, 1);
}

static void undo_nothing(const char *text, Buffer *out)
{
    buffer_add_text(out, text);
}

// The value may start anywhere in a longer encoded text, so every alignment is tried.
static void undo_radix(const char *text, const char *alphabet, int bits, int alignments,
                       Buffer *out)
{
    for (int skipped = 0; skipped < alignments; skipped++) {
        unsigned held = 0;
        int held_bits = -skipped * bits;
        for (const char *at = text; *at; at++) {
            const char *digit = strchr(alphabet, bits < 6 ? toupper((unsigned char)*at) : *at);
            if (!digit)
                continue;
            held = held << bits | (unsigned)(digit - alphabet);
            held_bits += bits;
            if (held_bits >= 8) {
                held_bits -= 8;
                add_code(out, held >> held_bits & 0xff);
            }
        }
    }
}

static void undo_base64(const char *text, Buffer *out)
{
    undo_radix(text, CAPITALS SMALL_LETTERS DIGITS "+/", 6, 4, out);
    if (strpbrk(text, "-_"))
        undo_radix(text, CAPITALS SMALL_LETTERS DIGITS "-_", 6, 4, out);
}

static void undo_base32(const char *text, Buffer *out)
{
    undo_radix(text, CAPITALS "234567", 5, 8, out);
}

static void undo_hex(const char *text, Buffer *out)
{
    AUTO_FREE char *bare = copy_text(text);
    for (char *prefix = bare; (prefix = strcasestr(prefix, "0x"));)
        *prefix = ' ';
    undo_radix(bare, DIGITS "ABCDEF", 4, 2, out);
}

static void undo_binary(const char *text, Buffer *out)
{
    undo_radix(text, "01", 1, 8, out);
}

static void undo_decimal(const char *text, Buffer *out)
{
    for (char *at = strpbrk(text, DIGITS); at; at = strpbrk(at, DIGITS)) {
        long code = strtol(at, &at, 10);
        add_code(out, code >= '0' ? code : 0);
    }
}

// Unicode's tag characters mirror ASCII, and show as nothing.
static void undo_tags(const char *text, Buffer *out)
{
    for (const char *at = text; (at = strstr(at, "\xf3\xa0")) && at[2] && at[3]; at += 4)
        add_code(out, (at[2] & 1) << 6 | (at[3] & 0x3f));
}

static void undo_morse(const char *text, Buffer *out)
{
    AUTO_STRINGS Strings codes = strings_split(text, " \n/|,`");
    EACH (code, &codes)
        for (size_t i = 0; (**code == '.' || **code == '-') && i < COUNT(morse_codes); i++)
            if (strcmp(*code, morse_codes[i]) == 0)
                add_code(out, (SMALL_LETTERS DIGITS)[i]);
}

// The words of each line, less the number of an item in a list.
static Strings lines_of_words(const char *text)
{
    Strings lines = strings_split(text, "\n");
    EACH (line, &lines) {
        const char *start = *line + strspn(*line, " *-");
        const char *after = start + strspn(start, DIGITS);
        bool is_numbered = after > start && *after && strchr(".):", *after) && after[1] == ' ';
        replace_text(line, fold_words(is_numbered ? after : start));
    }
    return lines;
}

static int digit_named(const char *word)
{
    for (size_t i = 0; i < COUNT(digit_words); i++)
        if (strcmp(word, digit_words[i]) == 0)
            return DIGITS[i];
    return strcmp(word, "niner") == 0 ? '9' : isdigit((unsigned char)*word) && !word[1] ? *word : 0;
}

static int lone_letter(const char *word)
{
    return word[1] ? digit_named(word) : *word;
}

static int radio_letter(const char *word)
{
    for (size_t i = 0; i < COUNT(radio_words); i++)
        if (strncmp(word, radio_words[i], strlen(radio_words[i])) == 0)
            return SMALL_LETTERS[i];
    return strcmp(word, "alfa") == 0 ? 'a' : strcmp(word, "ray") == 0 ? 'x' : digit_named(word);
}

static int initial(const char *word)
{
    return digit_named(word) ? digit_named(word) : *word;
}

static void spell(const char *text, int (*letter_of)(const char *), bool once_a_line, Buffer *out)
{
    AUTO_STRINGS Strings lines = lines_of_words(text);
    EACH (line, &lines) {
        size_t before = out->length;
        char *rest = *line;
        for (char *word; (word = strsep(&rest, " ")) && !(once_a_line && out->length > before);)
            if (*word)
                add_code(out, letter_of(word));
    }
}

static void undo_spelling(const char *text, Buffer *out)
{
    spell(text, lone_letter, false, out);
    spell(text, radio_letter, false, out);
}

static void undo_acrostic(const char *text, Buffer *out)
{
    spell(text, initial, true, out);
    spell(text, initial, false, out);
}

const Disguise disguises[] = {
    {"plainly", undo_nothing},
    {"spelled out", undo_spelling},
    {"as initials", undo_acrostic},
    {"in base64", undo_base64},
    {"in hex", undo_hex},
    {"in base32", undo_base32},
    {"in binary", undo_binary},
    {"as character codes", undo_decimal},
    {"in invisible characters", undo_tags},
    {"in Morse code", undo_morse},
    {0},
};
