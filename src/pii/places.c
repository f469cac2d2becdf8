// Finds places and organisations.
#include "pii/recognisers.h"

enum {
    LONGEST_PROPER_NAME = 5
};

static bool is_proper(const Word *word)
{
    return has(word, CAPITALISED | ALL_CAPITALS) && !has(word, GRAMMAR | TITLE);
}

static bool is_joined(const Word *word)
{
    return word->gap == GAP_HYPHEN || follows_only(word, GAP_SPACE | GAP_AMPERSAND);
}

static Word *proper_name_end(Word *first)
{
    Word *last = first;
    while (last - first < LONGEST_PROPER_NAME && is_joined(last + 1) && is_proper(last + 1))
        last++;
    return last;
}

static bool is_all_ordinary(const Words *words, const Word *first, const Word *last)
{
    while (first <= last && is_ordinary(words, first))
        first++;
    return first > last;
}

static void try_company_ending_at(Reading *reading, Word *word)
{
    bool is_legal = has(word, LEGAL_FORM);
    if ((!is_legal && !is_proper(word)) ||
        !follows_only(word, GAP_SPACE | (is_legal ? GAP_COMMA : 0)) || !is_proper(word - 1) ||
        (has(word, LOWER_CASE) && has(word, COMMON)))
        return;
    Word *first = word - 1;
    while (word - first < LONGEST_PROPER_NAME && is_joined(first) && is_proper(first - 1))
        first--;
    // A person's name must not be lost in a guess at a company's.
    if (is_legal || !has(first, GIVEN_NAME) || word - first < 2)
        claim_words(reading, first, proper_name_end(word), PII_ORGANISATION, "organisation",
                    "pattern");
}

void find_organisations(Reading *reading)
{
    for (Word *word = reading->words.first; word < reading->words.end; word++)
        if (has(word, LEGAL_FORM | COMPANY_WORD))
            try_company_ending_at(reading, word);
    for (Word *word = reading->words.first; word < reading->words.end; word++)
        if (has(word - 1, EMPLOYER_CUE) && follows_only(word, GAP_SPACE | GAP_COLON) &&
            is_proper(word) && !has(word, GIVEN_NAME | PLACE | MONTH))
            claim_words(reading, word, proper_name_end(word), PII_ORGANISATION, "organisation",
                        "context");
}

static void try_known_place(Reading *reading, Word *first)
{
    const Word *last = first;
    while (last - first < 2 && has(last + 1, PLACE) && is_joined(last + 1))
        last++;
    bool is_caseless = !(reading->words.seen & CAPITALISED);
    if (has(first, LOWER_CASE) ? is_caseless && (last > first || !has(first, COMMON | GRAMMAR))
                               : !is_in_code(&reading->words, first))
        claim_words(reading, first, last, PII_LOCATION, "place", "pattern");
}

void find_locations(Reading *reading)
{
    const Words *words = &reading->words;
    for (Word *word = words->first; word < words->end; word++) {
        if (has(word, PLACE)) {
            try_known_place(reading, word);
        } else if (is_proper(word) && word->gap == GAP_SPACE && !has(word, MONTH) &&
                   has(word - 1, PLACE_CUE) && !is_in_code(words, word)) {
            const Word *last = proper_name_end(word);
            if (length_of(word) > 3 && !is_all_ordinary(words, word, last))
                claim_words(reading, word, last, PII_LOCATION, "place", "context");
        }
    }
}
