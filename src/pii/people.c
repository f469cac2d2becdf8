// Finds people's names: runs of words that could be names, judged by the lists, by their form, and
// by the words around them.
#include <string.h>

#include "pii/recognisers.h"

enum {
    LONGEST_NAME = 7,
    REMEMBERED = 64,
};

typedef struct {
    Word *first, *last;
    size_t parts; // without initials and particles
    size_t ordinary;
    bool given;   // a given name that is no ordinary word
    bool surname; // the same, by list or by ending
    bool likely, has_initial;
} Name;

// The words of the names found so far, which a text may use alone elsewhere.
typedef struct {
    uint64_t keys[REMEMBERED];
    bool any;
} Memory;

static bool has_surname_ending(const Spelling *spelling)
{
    return has_ending(
        spelling, 3,
        "akis berg berger chenko chuk cka cki czak czyk dottir dze enko escu etti "
        "eva evich iev ewicz gaard ides ini kova lund mann moto nen oglu opoulos ov ova "
        "ovic ovich owicz qvist sen shvili ska ski sky son stein strom vic wski yan yev");
}

// Spellings that names often have and English words seldom do.
static bool looks_like_name(const Spelling *spelling)
{
    static const char pairs[][3] = {"aa", "cz", "dj", "dz", "ij", "ii",
                                    "kh", "sz", "uu", "zh", "zs"};
    for (size_t at = 0; at + 1 < spelling->length; at++)
        for (size_t i = 0; i < COUNT(pairs); i++)
            if (memcmp(spelling->letters + at, pairs[i], 2) == 0)
                return true;
    return has_ending(
        spelling, 3,
        "a ak bury ek ev ez field ford ham i ic ik j ley man o stad ton u wood worth z");
}

static bool opens_sentence(const Word *word)
{
    return word->gap & (GAP_EDGE | GAP_LINE | GAP_STOP | GAP_DOT | GAP_QUOTE | GAP_COLON);
}

static bool is_titled(const Word *word)
{
    const Word *title = word - 1;
    if (has(title, TITLE) && !has(title, ALL_CAPITALS) && !has(title - 1, NUMBER))
        return follows_only(word, GAP_SPACE | (has(title, COMMON) ? 0 : GAP_DOT)) &&
               (!has(title, LOWER_CASE) || !has(title, COMMON));
    return false;
}

static bool is_introduced(const Word *word)
{
    const Word *cue = word - 1;
    if (!has(cue, INTRODUCES) && has(cue, GRAMMAR) && has(cue - 1, INTRODUCES) &&
        !has(cue - 1, GRAMMAR))
        cue--; // over "is"
    return has(cue, INTRODUCES) && follows_only(word, GAP_SPACE | GAP_COLON | GAP_QUOTE | GAP_STOP);
}

static bool has_name_case(const Words *words, const Word *word)
{
    if (has(word, CAPITALISED))
        return true;
    if (has(word, ALL_CAPITALS))
        return has(word, GIVEN_NAME | SURNAME) || has(word - 1, GIVEN_NAME);
    return has(word, LOWER_CASE) && length_of(word) > 1 && !(words->seen & CAPITALISED);
}

static bool can_be_part(const Words *words, const Word *word)
{
    if (!has_name_case(words, word) || has(word, TITLE))
        return false;
    if (has(word, GRAMMAR) && !(has(word, GIVEN_NAME) && has(word, CAPITALISED)))
        return false;
    bool is_forced = has(word, CAPITALISED) && is_titled(word);
    return (has(word, GIVEN_NAME | SURNAME) || is_forced || !is_ordinary(words, word)) &&
           !is_in_code(words, word);
}

static bool is_initial(const Words *words, const Word *word)
{
    if (has(word, INITIAL))
        return word[1].gap & GAP_DOT || word[1].gap == GAP_APOSTROPHE ||
               has(word - 1, GIVEN_NAME) || !is_among(words, word, " a i ");
    return length_of(word) == 1 && has(word, LOWER_CASE) && word->gap == GAP_SPACE &&
           !(words->seen & CAPITALISED) &&
           (word[1].gap & GAP_DOT || !is_among(words, word, " a i "));
}

static bool is_joined(const Word *word)
{
    if (length_of(word - 1) == 1 || has(word - 1, INITIAL))
        return follows_only(word, GAP_SPACE | GAP_DOT) || word->gap == GAP_APOSTROPHE;
    return (word->gap == GAP_SPACE || word->gap == GAP_HYPHEN) && word->start - word[-1].end <= 2;
}

static void add_part(const Words *words, Word *word, Name *name)
{
    name->last = word;
    name->parts++;
    if (is_ordinary(words, word) || (has(word, PLACE) && name->parts == 1)) {
        name->ordinary++;
        return;
    }
    name->given |= has(word, GIVEN_NAME);
    name->surname |= has(word, SURNAME);
    if (has(word, GIVEN_NAME | SURNAME | PLACE))
        return;
    Spelling spelling = spelling_of(words, word);
    name->surname |= has_surname_ending(&spelling) || strncmp(spelling.letters, "mc", 2) == 0;
    name->likely |= has(word, ACCENTED) || looks_like_name(&spelling);
}

// After a sure given name or a middle initial, an ordinary word is a surname, as in Ana Quill.
static bool is_surname_by_place(const Words *words, const Word *word, const Name *name)
{
    return name->parts == 1 && !name->ordinary && (name->given || name->has_initial) &&
           has(word, CAPITALISED) && !has(word, GRAMMAR | MONTH | TITLE) &&
           word->gap != GAP_HYPHEN && !is_in_code(words, word) && !(word[1].gap & GAP_COLON) &&
           !(has(word + 1, CAPITALISED) && word[1].gap == GAP_SPACE);
}

static bool read_name(const Words *words, Word *first, Name *name)
{
    *name = (Name){.first = first};
    bool initial = false;
    for (Word *word = first; word < first + LONGEST_NAME; word++) {
        if (word > first && !is_joined(word))
            break;
        if (is_initial(words, word)) {
            initial = true;
        } else if (name->parts && has(word, PARTICLE) && has(word, LOWER_CASE)) {
            continue;
        } else if (can_be_part(words, word) || is_surname_by_place(words, word, name)) {
            name->has_initial |= initial;
            add_part(words, word, name);
        } else {
            break;
        }
    }
    return name->parts;
}

static bool is_heading_word(const Word *word)
{
    return has(word, CAPITALISED) && !has(word, GRAMMAR | ROLE | TITLE | MAY_INTRODUCE);
}

// As in "the Apache server" and "Mozilla Public License".
static bool names_a_thing(const Name *name)
{
    const Word *after = name->last + 1;
    return (has(name->first - 1, DETERMINER) && name->first->gap == GAP_SPACE &&
            after->gap != GAP_APOSTROPHE) ||
           (after->gap == GAP_SPACE && is_heading_word(after)) ||
           (name->first->gap == GAP_SPACE && is_heading_word(name->first - 1) &&
            !opens_sentence(name->first - 1));
}

static bool is_hinted(const Name *name)
{
    const Word *after = name->last + 1;
    return (has(name->first - 1, MAY_INTRODUCE | ROLE) &&
            follows_only(name->first, GAP_SPACE | GAP_COLON | GAP_COMMA | GAP_QUOTE |
                                          (name->first->gap & GAP_COMMA ? GAP_LINE : 0))) ||
           (has(after, PERSON_VERB) && follows_only(after, GAP_SPACE | GAP_APOSTROPHE));
}

// As in "Tove, could you" and "Well done, Tove!".
static bool is_addressed(const Word *word)
{
    if (opens_sentence(word))
        return word[1].gap == (GAP_COMMA | GAP_SPACE) && has(word + 1, PRONOUN | AUXILIARY);
    return word->gap == (GAP_COMMA | GAP_SPACE) && word[1].gap & GAP_STOP &&
           !has(word - 1, CAPITALISED | NUMBER) && has(word - 1, COMMON | GRAMMAR);
}

// Whether a personal pronoun is near, as it is in talk of people and seldom in a manual.
static bool is_in_talk(const Word *word)
{
    for (const Word *next = word + 1; next <= word + 5 && !(next->gap & GAP_EDGE); next++)
        if (has(next, PRONOUN) && !has(next, DETERMINER))
            return true;
    return false;
}

// Before what they say in a dialogue, or as the subject of a sentence.
static bool acts(const Name *name)
{
    const Word *word = name->first;
    if (word->gap & (GAP_LINE | GAP_EDGE) && word[1].gap == (GAP_COLON | GAP_SPACE))
        return has(word + 1, CAPITALISED | INITIAL) && has(word + 1, GRAMMAR) &&
               (name->likely || is_in_talk(word));
    if (word[1].gap != GAP_SPACE)
        return false;
    return has(word + 1, AUXILIARY) ? is_in_talk(word)
                                    : has(word + 1, PERSON_VERB) && !has(word + 1, GRAMMAR);
}

static bool is_single_name(const Name *name)
{
    const Word *word = name->first;
    if (has(word, ALL_CAPITALS | MONTH) || names_a_thing(name) || word->gap == GAP_HYPHEN ||
        word[1].gap == GAP_HYPHEN || (word[1].gap == GAP_SPACE && has(word + 1, NUMBER)))
        return false;
    if (has(word, LOWER_CASE))
        return name->given && length_of(word) > 3;
    if (name->ordinary)
        return has(word, GIVEN_NAME) && !has(word, PLACE) &&
               (opens_sentence(word) ? has(word + 1, PERSON_VERB) && !has(word, GRAMMAR)
                                     : is_hinted(name) || is_addressed(word));
    if (name->given)
        return length_of(word) > 2;
    if (has(word - 1, PLACE_CUE | PREPOSITION_OF_PLACE) && !has(word, SURNAME))
        return false;
    return name->surname ||
           (name->likely && (is_hinted(name) || (!opens_sentence(word) && is_in_talk(word)))) ||
           acts(name) || is_addressed(word);
}

static bool is_full_name(const Name *name)
{
    const Word *first = name->first;
    bool opens_with_given = has(first, GIVEN_NAME) && !has(first, MONTH | PLACE);
    if (has(first, PLACE) && has(name->last, PLACE))
        return false;
    if (!has(name->last, CAPITALISED))
        return (opens_with_given || !name->ordinary) && (name->given || name->surname) &&
               (opens_with_given || has(name->last, LOWER_CASE));
    if (name->given || (name->parts > 1 && name->has_initial))
        return true;
    if (name->ordinary == name->parts)
        return opens_with_given && has(name->last, SURNAME) && !names_a_thing(name);
    if (names_a_thing(name))
        return opens_with_given && name->surname;
    if (name->parts == 1) // after initials
        return name->surname ||
               (first[1].gap & GAP_DOT && !opens_sentence(first) && is_hinted(name));
    return opens_with_given || name->surname || is_hinted(name) ||
           ((name->likely || is_in_talk(name->last)) && !name->ordinary &&
            !has(first - 1, PLACE_CUE | PREPOSITION_OF_PLACE));
}

// How the name was known for one, or NULL.
static const char *judge(const Name *name)
{
    const Word *first = name->first;
    if (is_titled(first) && (has(first, CAPITALISED | INITIAL) || !name->ordinary))
        return "context";
    if (is_introduced(first) && (!name->ordinary || has(first, CAPITALISED)))
        return "context";
    if (first == name->last ? is_single_name(name) : is_full_name(name))
        return is_hinted(name) ? "context" : "pattern";
    return NULL;
}

static void remember(Memory *memory, const Name *name)
{
    for (const Word *word = name->first; word <= name->last; word++)
        if (length_of(word) > 2 && !has(word, COMMON | PARTICLE))
            memory->keys[(word->key >> 32) % REMEMBERED] = word->key;
    memory->any = true;
}

// As in "Okafor, Lindqvist and Baptiste".
static bool is_listed_with_name(const Words *words, const Word *word, const Word *previous)
{
    if (!previous || word - previous > 2 || word->gap & GAP_LINE)
        return false;
    return word - previous == 2
               ? is_among(words, word - 1, " and or ")
               : word->gap == (GAP_COMMA | GAP_SPACE) && is_among(words, word + 1, " and or ");
}

static void claim_repeats(Reading *reading, const Memory *memory)
{
    for (Word *word = reading->words.first; word < reading->words.end; word++)
        if (memory->keys[(word->key >> 32) % REMEMBERED] == word->key && !has(word, ALL_CAPITALS) &&
            can_be_part(&reading->words, word))
            claim_words(reading, word, word, PII_PERSON, "name", "context");
}

void find_people(Reading *reading)
{
    const Words *words = &reading->words;
    Memory memory = {0};
    const Word *previous = NULL;
    for (Word *word = words->first; word < words->end; word++) {
        Name name;
        bool may_open = has(word, CAPITALISED | INITIAL | GIVEN_NAME) || has(word + 1, SURNAME) ||
                        has(word - 1, TITLE | INTRODUCES) || has(word - 2, INTRODUCES);
        if (!may_open || !read_name(words, word, &name))
            continue;
        if (name.parts == 2 && is_among(words, word, " san santa sao ")) { // a town
            word = name.last;
            continue;
        }
        const char *by = judge(&name);
        if (!by && !name.ordinary && !names_a_thing(&name) &&
            is_listed_with_name(words, word, previous))
            by = "context";
        if (!by)
            continue;
        remember(&memory, &name);
        claim_words(reading, word, name.last, PII_PERSON, "name", by);
        previous = word = name.last;
    }
    if (memory.any)
        claim_repeats(reading, &memory);
}
