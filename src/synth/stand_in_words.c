// Names and addresses, word by word. A word's length would give it away, so that is not kept.
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#include "base/buffer.h"
#include "synth/stand_in.h"

#define TITLES " mr mrs ms mx miss dr prof sir dame herr frau mme mlle sr sra jr "
#define ADDRESS_WORDS                                                                              \
    " street st road rd avenue ave av lane ln drive dr boulevard blvd court ct place pl way "      \
    "square terrace close highway apt apartment suite unit flat floor po p o box north south "     \
    "east west rue chemin allée impasse strasse str weg platz calle avenida plaza paseo rua "     \
    "travessa via piazza de la le du des del da do "

typedef struct {
    size_t length, characters, capitals, small_letters, digits;
} Word;

static Word measure_word(const char *text)
{
    Word word = {0};
    int32_t point;
    for (utf8proc_ssize_t bytes;
         (bytes = utf8proc_iterate((const uint8_t *)text + word.length, -1, &point)) > 0;
         word.length += (size_t)bytes) {
        utf8proc_category_t category = utf8proc_category(point);
        if (category > UTF8PROC_CATEGORY_ND)
            break;
        word.characters += category < UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ND;
        word.capitals += category == UTF8PROC_CATEGORY_LU;
        word.small_letters += category == UTF8PROC_CATEGORY_LL;
        word.digits += category == UTF8PROC_CATEGORY_ND;
    }
    return word;
}

// One of some 200 million.
static void add_made_up_word(Buffer *out, uint64_t hash)
{
    static const char *const openings[32] = {"b",  "c",  "d",  "f",  "g",  "h",  "j",  "k",
                                             "l",  "m",  "n",  "p",  "r",  "s",  "t",  "v",
                                             "w",  "z",  "br", "ch", "cl", "dr", "fl", "fr",
                                             "gr", "kr", "pl", "pr", "sh", "st", "th", "tr"};
    static const char *const vowels[8] = {"a", "e", "i", "o", "u", "ia", "ei", "ou"};
    static const char *const endings[12] = {"",  "n",  "r",  "s",  "l",  "m",
                                            "x", "nd", "rt", "ck", "ne", "ra"};
    for (int syllable = 0; syllable < 3; syllable++, hash >>= 8) {
        buffer_add_text(out, openings[hash % 32]);
        buffer_add_text(out, vowels[hash / 32 % 8]);
    }
    buffer_add_text(out, endings[hash % COUNT(endings)]);
}

static void add_in_case_of(Buffer *out, const Subkey *key, const char *folded, Word word)
{
    size_t start = out->length;
    uint64_t hash = keyed_hash(key, folded, strlen(folded));
    do {
        out->length = start;
        add_made_up_word(out, hash++);
    } while (strcmp(out->data + start, folded) == 0);
    size_t capitals = word.capitals || !word.small_letters;
    if (word.capitals && !word.small_letters)
        capitals = out->length - start;
    for (char *at = out->data + start; capitals--; at++)
        *at = (char)toupper((unsigned char)*at);
}

static void add_word(Buffer *out, const Subkey *key, const char *text, Word word, const char *kept)
{
    AUTO_FREE char *original = format("%.*s", (int)word.length, text);
    AUTO_FREE char *folded = (char *)utf8proc_NFKC_Casefold((const uint8_t *)original);
    AUTO_FREE char *spaced = format(" %s ", folded ? folded : original);
    bool is_initial = word.characters == 1 && word.capitals + word.small_letters;
    bool is_region = strcmp(kept, ADDRESS_WORDS) == 0 && word.length == 2 && word.capitals == 2;
    if (strstr(kept, spaced) && !is_region) {
        buffer_add_text(out, original);
    } else if (word.digits || is_initial || is_region || !folded) {
        AUTO_FREE char *shaped = stand_in_shape(key, original);
        buffer_add_text(out, shaped);
    } else {
        add_in_case_of(out, key, folded, word);
    }
}

static char *replace_words(const unsigned char *key, const char *text, const char *kept)
{
    Subkey subkey = subkey_for(key, "word", "");
    Buffer out = buffer_with_maximum(SIZE_MAX / 2);
    for (const char *at = text; *at;) {
        Word word = measure_word(at);
        if (word.length)
            add_word(&out, &subkey, at, word, kept);
        else
            buffer_add(&out, at, 1);
        at += word.length ? word.length : 1;
    }
    return buffer_take(&out);
}

char *stand_in_name(const unsigned char *key, const char *text)
{
    return replace_words(key, text, TITLES);
}

char *stand_in_address(const unsigned char *key, const char *text)
{
    return replace_words(key, text, ADDRESS_WORDS);
}
