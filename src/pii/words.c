#include "pii/words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    BIG = 1,
    SMALL = 2,
    DIGIT = 4,
    UNDERSCORE = 8,
    WIDE = 16,
};

typedef struct {
    uint32_t plain; // in lower case, without accents; 0 for an accent alone
    unsigned sort;  // 0 outside a word
    unsigned gap;
    size_t size;
} Character;

static const uint16_t ascii_gaps[128] = {
    [' '] = GAP_SPACE, ['\r'] = GAP_SPACE,  ['-'] = GAP_HYPHEN,    ['\''] = GAP_APOSTROPHE,
    ['.'] = GAP_DOT,   [','] = GAP_COMMA,   [':'] = GAP_COLON,     ['\n'] = GAP_LINE,
    ['?'] = GAP_STOP,  ['!'] = GAP_STOP,    [';'] = GAP_STOP,      ['\t'] = GAP_STOP | GAP_SPACE,
    ['"'] = GAP_QUOTE, ['('] = GAP_BRACKET, [')'] = GAP_BRACKET,   ['#'] = GAP_HASH,
    ['/'] = GAP_SLASH, ['\\'] = GAP_SLASH,  ['&'] = GAP_AMPERSAND,
};

static uint32_t without_accent(int32_t letter)
{
    static const int32_t unsplit[][2] = {{0xdf, 's'},  {0xe6, 'a'},  {0xf0, 'd'},  {0xf8, 'o'},
                                         {0x111, 'd'}, {0x131, 'i'}, {0x142, 'l'}, {0xfe, 't'}};
    for (size_t i = 0; i < COUNT(unsplit); i++)
        if (letter == unsplit[i][0])
            return unsplit[i][1];
    int32_t parts[4];
    int boundary = 0;
    ssize_t count =
        utf8proc_decompose_char(letter, parts, COUNT(parts), UTF8PROC_DECOMPOSE, &boundary);
    return count > 0 ? parts[0] : letter;
}

static unsigned wide_gap(int32_t point, utf8proc_category_t category)
{
    if (point == 0x2019)
        return GAP_APOSTROPHE;
    if (category == UTF8PROC_CATEGORY_PI || category == UTF8PROC_CATEGORY_PF)
        return GAP_QUOTE;
    return category == UTF8PROC_CATEGORY_ZS ? GAP_SPACE : GAP_STOP;
}

// Scripts without case count as gaps: they may have no spaces, and must not swallow a number.
static Character wide_character(const View *view, size_t at)
{
    int32_t point;
    ssize_t size = utf8proc_iterate(view->bytes + at, (ssize_t)(view->length - at), &point);
    if (size < 1)
        return (Character){.gap = GAP_SYMBOL, .size = 1};
    utf8proc_category_t category = utf8proc_category(point);
    if (category == UTF8PROC_CATEGORY_LU)
        return (Character){without_accent(utf8proc_tolower(point)), BIG | WIDE, 0, size};
    if (category == UTF8PROC_CATEGORY_LL)
        return (Character){without_accent(point), SMALL | WIDE, 0, size};
    if (point >= 0x300 && point < 0x370)
        return (Character){0, WIDE, 0, size};
    return (Character){.gap = wide_gap(point, category), .size = size};
}

static inline Character character_at(const View *view, size_t at)
{
    uint8_t byte = view->bytes[at];
    if (is_lower(byte))
        return (Character){byte, SMALL, 0, 1};
    if (byte >= 0x80)
        return wide_character(view, at);
    if (is_upper(byte))
        return (Character){byte | 0x20, BIG, 0, 1};
    if (is_digit(byte) || byte == '_')
        return (Character){byte, byte == '_' ? UNDERSCORE : DIGIT, 0, 1};
    return (Character){.gap = ascii_gaps[byte] ? ascii_gaps[byte] : GAP_SYMBOL, .size = 1};
}

// As in McKay, MacLeod and DeVries.
static bool has_name_prefix(const View *view, const Word *word)
{
    size_t inner = word->start + 1 + run_from(view, word->start + 1, is_lower, 3);
    return is_listed(view, word->start, inner, " de di du la le mac mc van ") &&
           inner + 1 + run_from(view, inner + 1, is_lower, LONGEST_WORD) == word->end;
}

static Traits shape_of(const View *view, const Word *word, unsigned first, unsigned rest)
{
    unsigned all = first | rest;
    Traits accented = all & WIDE ? ACCENTED : 0;
    if (all & UNDERSCORE)
        return IDENTIFIER | (all & DIGIT ? HAS_DIGIT : 0);
    if (all & DIGIT)
        return HAS_DIGIT | (first == DIGIT ? NUMBERED : 0) | (all == DIGIT ? NUMBER : 0);
    if (!(all & BIG))
        return LOWER_CASE | accented;
    if (!(all & SMALL))
        return (rest & BIG ? ALL_CAPITALS : INITIAL) | accented;
    if (first & BIG && (!(rest & BIG) || has_name_prefix(view, word)))
        return CAPITALISED | accented;
    return IDENTIFIER;
}

static size_t read_gap(const View *view, size_t at, unsigned *gap)
{
    if (view->bytes[at] == ' ' && is_alnum(view->bytes[at + 1])) {
        *gap |= GAP_SPACE;
        return at + 1;
    }
    while (at < view->length) {
        Character next = character_at(view, at);
        if (next.sort)
            break;
        *gap |= next.gap | (*gap & next.gap & GAP_LINE ? GAP_PARAGRAPH : 0);
        at += next.size;
    }
    return at;
}

static void read_word(const View *view, Word *word)
{
    Character first = character_at(view, word->start);
    uint64_t key = key_with(0, first.plain);
    unsigned rest = 0;
    size_t at = word->start + first.size;
    for (; is_lower(view->bytes[at]); at++, rest = SMALL) // most words are no more than this
        key = key_with(key, view->bytes[at]);
    while (at < view->length && view->bytes[at] != ' ') {
        Character next = character_at(view, at);
        if (!next.sort)
            break;
        key = next.plain ? key_with(key, next.plain) : key;
        rest |= next.sort;
        at += next.size;
    }
    word->end = at;
    word->key = key;
    word->traits = shape_of(view, word, first.sort, rest);
}

// A phrase gives its traits to both of its words.
static void add_listed_traits(const Lexicon *lexicon, Word *word)
{
    if (has(word, HAS_DIGIT))
        return;
    word->traits |= look_up(lexicon, word->key);
    if (has(word - 1, OPENS_PHRASE) &&
        follows_only(word, GAP_SPACE | GAP_HYPHEN | GAP_APOSTROPHE | GAP_DOT)) {
        Traits shared = look_up(lexicon, phrase_key(word[-1].key, word->key));
        word[-1].traits |= shared;
        word->traits |= shared;
    }
}

static void make_room(Words *words, size_t count)
{
    if (count + MARGIN < words->capacity)
        return;
    words->capacity = 2 * (count + MARGIN);
    words->room = reallocate(words->room, words->capacity * sizeof *words->room);
}

void words_read(Words *words, const char *text, size_t length)
{
    const View view = words->view = (View){.bytes = (const uint8_t *)text, .length = length};
    size_t count = 0;
    make_room(words, MARGIN);
    while (count < MARGIN)
        words->room[count++] = (Word){.gap = GAP_EDGE};
    words->seen = 0;
    unsigned gap = GAP_EDGE;
    for (size_t at = 0; (at = read_gap(&view, at, &gap)) < length; gap = 0) {
        make_room(words, count);
        Word *word = &words->room[count++];
        *word = (Word){.start = at, .gap = gap};
        read_word(&view, word);
        add_listed_traits(words->lexicon, word);
        if (has(word, CAPITALISED) && !has(word, COMMON | GRAMMAR)) // these are asked about often
            word->traits |= is_ordinary(words, word) ? DERIVED : UNUSUAL;
        words->seen |= word->traits;
        at = word->end;
    }
    words->first = words->room + MARGIN;
    words->end = words->room + count;
    for (size_t i = 0; i < MARGIN; i++)
        words->end[i] = (Word){length, length, .gap = gap | GAP_EDGE};
}

void words_free(Words *words)
{
    free(words->room);
}

Spelling spelling_of(const Words *words, const Word *word)
{
    Spelling spelling = {0};
    for (size_t at = word->start; at < word->end;) {
        Character next = character_at(&words->view, at);
        if (spelling.length == LONGEST_WORD)
            return (Spelling){0};
        if (next.plain)
            spelling.letters[spelling.length++] = (char)(next.plain < 0x80 ? next.plain : '?');
        at += next.size;
    }
    return spelling;
}

bool has_ending(const Spelling *spelling, size_t stem, const char *endings)
{
    if (spelling->length <= stem)
        return false;
    const char *last = spelling->letters + spelling->length - 1;
    for (const char *end = endings; (end = strchr(end, *last)); end++) {
        if (end[1] > ' ')
            continue;
        size_t matched = 1;
        for (; matched + stem <= spelling->length; matched++) {
            if (end + 1 - matched == endings || *(end - matched) == ' ')
                return true;
            if (*(end - matched) != *(last - matched))
                break;
        }
    }
    return false;
}

static bool has_common_stem(const Lexicon *lexicon, const Spelling *word)
{
    static const struct {
        size_t size;
        char ending[5];
        char instead; // the stem's own last letter, if the ending took its place
    } rules[] = {
        {1, "s"},        {2, "es"},      {3, "ies", 'y'}, {2, "ed"},       {2, "ed", 'e'},
        {3, "ied", 'y'}, {3, "ing"},     {3, "ing", 'e'}, {4, "ings"},     {2, "ly"},
        {2, "er"},       {2, "er", 'e'}, {3, "ers"},      {3, "ers", 'e'}, {2, "or"},
        {2, "or", 'e'},  {3, "ors"},     {3, "ors", 'e'}, {2, "al"},       {3, "als"},
        {3, "est"},
    };
    for (size_t i = 0; i < COUNT(rules); i++) {
        size_t size = rules[i].size;
        if (word->length < size + 3 ||
            word->letters[word->length - 1] != rules[i].ending[size - 1] ||
            memcmp(word->letters + word->length - size, rules[i].ending, size) != 0)
            continue;
        uint64_t stem = key_of(word->letters, word->length - size);
        if (look_up(lexicon, rules[i].instead ? key_with(stem, rules[i].instead) : stem) & COMMON)
            return true;
    }
    return false;
}

bool is_ordinary(const Words *words, const Word *word)
{
    if (has(word, COMMON | GRAMMAR | DERIVED) && !has(word, ACCENTED))
        return true;
    if (has(word, GIVEN_NAME | SURNAME | PLACE | ACCENTED | UNUSUAL))
        return false;
    Spelling spelling = spelling_of(words, word);
    return has_common_stem(words->lexicon, &spelling) ||
           has_ending(&spelling, 3,
                      "ability able ally ance ances ancy ary ate ated ates ator ators ence ences "
                      "ency ful graphy ial ible ical ics ified ing ise ised ism ist ists ities ity "
                      "ive ives ize ized less logy ment ments ness ory ous ship sion sions ted tic "
                      "tion tional tionals tions ture tures ual ular ware");
}

static bool binds(unsigned gap)
{
    return !(gap & (GAP_SPACE | GAP_LINE | GAP_EDGE | GAP_COMMA | GAP_QUOTE)) &&
           gap & (GAP_DOT | GAP_SLASH);
}

bool is_in_code(const Words *words, const Word *word)
{
    const View *view = &words->view;
    return (binds(word->gap) && !has(word - 1, INITIAL | TITLE)) ||
           (binds(word[1].gap) && !has(word, INITIAL | TITLE)) ||
           is_one_of(peek(view, word->start - 1), "$%&/\\`") ||
           is_one_of(peek(view, word->end), "(=[{`") || has_text_at(view, word->end, " = ") ||
           has_text_at(view, word->end, "::") || has_text_at(view, word->end, "->") ||
           has_text_at(view, word->end, " *") || has_text_at(view, word->start - 2, "->");
}

const Word *nearest_before(const Words *words, const Word *word, Traits traits, size_t reach)
{
    for (; reach && !(word->gap & GAP_EDGE); reach--)
        if (has(--word, traits))
            return word;
    return words->room;
}
