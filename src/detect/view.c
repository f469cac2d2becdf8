// Reads the words around a match. Each question costs a bounded number of steps.
#include "detect/view.h"

#include <string.h>

enum {
    LONGEST_LISTED_WORD = 24,
    LABEL_REACH = 48,
    LONGEST_PLACEHOLDER = 160,
};

#define PLACEHOLDER_HEAD "cloche-secret-"
#define PLACEHOLDER_TAIL "-placeholder"

bool has_text_at(const View *view, size_t at, const char *text)
{
    while (*text && peek(view, at++) == (uint8_t)*text)
        text++;
    return !*text;
}

bool is_listed(const View *view, size_t start, size_t end, const char *words)
{
    if (end - start > LONGEST_LISTED_WORD)
        return false;
    char word[LONGEST_LISTED_WORD + 3] = " ";
    size_t length = 1;
    for (size_t at = start; at < end; at++)
        word[length++] = (char)as_lower(view->bytes[at]);
    word[length++] = ' ';
    return memmem(words, strlen(words), word, length);
}

// Sees the words of camelCase too.
static bool is_word_edge(const View *view, size_t at)
{
    uint8_t before = peek(view, at - 1);
    uint8_t after = peek(view, at);
    return !is_letter(before) || !is_letter(after) || (is_lower(before) && is_upper(after));
}

// A space in the phrase stands for one separator or none: tax id, tax_id, taxId.
static bool has_phrase_at(const View *view, size_t at, const char *phrase)
{
    for (; *phrase && *phrase != '|'; phrase++) {
        if (*phrase == ' ')
            at += is_one_of(peek(view, at), " _-+.");
        else if (as_lower(peek(view, at++)) != (uint8_t)*phrase)
            return false;
    }
    return is_word_edge(view, at) || (peek(view, at) == 's' && is_word_edge(view, at + 1));
}

bool is_labelled(const View *view, size_t at, const char *phrases)
{
    for (size_t start = back_from(at, LABEL_REACH); start < at; start++) {
        uint8_t first = view->bytes[start];
        if ((first < 0x80 && !is_letter(first)) || !is_word_edge(view, start))
            continue;
        for (const char *phrase = phrases; phrase; phrase = strchr(phrase, '|')) {
            phrase += *phrase == '|';
            if (has_phrase_at(view, start, phrase))
                return true;
        }
    }
    return false;
}

static bool is_name_byte(uint8_t byte)
{
    return is_base64url(byte) || byte == '.';
}

static size_t end_of_placeholder_at(const View *view, size_t start)
{
    size_t name = start + strlen(PLACEHOLDER_HEAD);
    size_t length = run_from(view, name, is_name_byte, LONGEST_PLACEHOLDER);
    const uint8_t *tail =
        memmem(view->bytes + name, length, PLACEHOLDER_TAIL, strlen(PLACEHOLDER_TAIL));
    return tail ? (size_t)(tail - view->bytes) + strlen(PLACEHOLDER_TAIL) : 0;
}

size_t placeholder_end(const View *view, size_t at)
{
    size_t reach = run_before(view, at, is_name_byte, LONGEST_PLACEHOLDER);
    for (size_t back = 0; back <= reach; back++) {
        if (has_text_at(view, at - back, PLACEHOLDER_HEAD)) {
            size_t end = end_of_placeholder_at(view, at - back);
            return end > at ? end : 0;
        }
    }
    return 0;
}
