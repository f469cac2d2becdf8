// A text as words and the gaps between them, which is what the recognisers read.
#pragma once

#include "detect/view.h"
#include "pii/lexicon.h"

// What a gap holds.
enum {
    GAP_SPACE = 1 << 0,
    GAP_HYPHEN = 1 << 1,
    GAP_APOSTROPHE = 1 << 2,
    GAP_DOT = 1 << 3,
    GAP_COMMA = 1 << 4,
    GAP_COLON = 1 << 5,
    GAP_LINE = 1 << 6,
    GAP_PARAGRAPH = 1 << 7,
    GAP_STOP = 1 << 8,
    GAP_QUOTE = 1 << 9,
    GAP_BRACKET = 1 << 10,
    GAP_HASH = 1 << 11,
    GAP_SLASH = 1 << 12,
    GAP_AMPERSAND = 1 << 13,
    GAP_SYMBOL = 1 << 14,
    GAP_EDGE = 1 << 15, // of the text
};

enum {
    MARGIN = 4,        // blank words on each side, so that any word has neighbours
    LONGEST_WORD = 32, // in letters; a longer one has no spelling
};

typedef struct {
    size_t start, end;
    uint64_t key;
    Traits traits;
    unsigned gap; // before it
} Word;

typedef struct {
    const Lexicon *lexicon;
    View view;
    Word *first, *end;
    Traits seen; // in any word
    Word *room;
    size_t capacity;
} Words;

// Uses the room of the last text again. The text is ended by a NUL.
void words_read(Words *words, const char *text, size_t length);
void words_free(Words *words);

// A word in lower case and without accents. Letters outside ASCII become '?'.
typedef struct {
    char letters[LONGEST_WORD + 1];
    size_t length;
} Spelling;

Spelling spelling_of(const Words *words, const Word *word);
// Whether it has one of `endings`, which are divided by spaces, after at least `stem` letters.
bool has_ending(const Spelling *spelling, size_t stem, const char *endings);
// Whether it is English for something other than a name, by the lists or by its form.
bool is_ordinary(const Words *words, const Word *word);
// Whether it is a part of a path, an address on the web, or an expression.
bool is_in_code(const Words *words, const Word *word);
// The nearest of the `reach` words before `word` that has one of `traits`, or else a blank word.
const Word *nearest_before(const Words *words, const Word *word, Traits traits, size_t reach);

static inline bool has(const Word *word, Traits traits)
{
    return word->traits & traits;
}

static inline size_t length_of(const Word *word)
{
    return word->end - word->start;
}

// Whether nothing but `allowed` stands before the word.
static inline bool follows_only(const Word *word, unsigned allowed)
{
    return !(word->gap & ~allowed);
}

// `list` has a space before and after each word.
static inline bool is_among(const Words *words, const Word *word, const char *list)
{
    return length_of(word) && is_listed(&words->view, word->start, word->end, list);
}
