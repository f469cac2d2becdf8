// Finds values whose form says too little, by the words just before them.
#include <string.h>

#include "detect/checksums.h"
#include "pii/recognisers.h"

enum {
    DATE_REACH = 6,
    CARD_REACH = 8,
    LONGEST_CARD = 19,
    LONGEST_PASSWORD = 128,
    SHORTEST_TOKEN = 8,
};

static bool is_date_part(const Word *word)
{
    return has(word, MONTH) || (has(word, NUMBERED) && length_of(word) <= 4);
}

// The last word of a date that has at least a day and a month, or NULL.
static const Word *date_end(const Words *words, const Word *first)
{
    const unsigned joints = GAP_SPACE | GAP_HYPHEN | GAP_DOT | GAP_SLASH | GAP_COMMA;
    if (has(first, NUMBER) && length_of(first) == 8)
        return first;
    const Word *last = first;
    bool has_month = has(first, MONTH);
    size_t parts = is_date_part(first);
    for (; parts && parts < 3; parts++) {
        const Word *next = last + 1 + is_among(words, last + 1, " de of ");
        if (!is_date_part(next) || !follows_only(next, joints))
            break;
        has_month |= has(next, MONTH);
        last = next;
    }
    if (has_month)
        return parts >= 2 ? last : NULL;
    return parts == 3 && first[1].gap == last->gap && last->gap != GAP_COMMA ? last : NULL;
}

static void try_birth_date(Reading *reading, Word *cue)
{
    for (Word *word = cue + 1; word <= cue + DATE_REACH && word < reading->words.end; word++) {
        if (word > cue + 1 && word->gap & GAP_DOT && word->gap & GAP_SPACE &&
            !has(word - 1, INITIAL))
            return;
        const Word *last = date_end(&reading->words, word);
        if (last)
            claim_words(reading, word, last, PII_DATE_OF_BIRTH, "date of birth", "context");
        if (last || has(word, NUMBERED))
            return;
    }
}

static bool is_card_named_after(const Word *next)
{
    for (const Word *word = next; word < next + MARGIN && word->gap == GAP_SPACE; word++)
        if (has(word, CARD_CUE))
            return true;
    return false;
}

// Near the word "card", Luhn's check is enough: the issuer need not be known.
static void try_card(Reading *reading, Word *first)
{
    char digits[LONGEST_CARD + 1] = "";
    size_t count = 0;
    const Word *word = first;
    do {
        if (count + length_of(word) > LONGEST_CARD || (word == first && length_of(word) < 4))
            return;
        memcpy(digits + count, reading->words.view.bytes + word->start, length_of(word));
        count += length_of(word++);
    } while (count < 16 && length_of(first) == 4 && has(word, NUMBER) &&
             (word->gap == GAP_SPACE || word->gap == GAP_HYPHEN));
    if (count < 12 || !passes_luhn(digits) || first->gap == GAP_DOT ||
        peek(&reading->words.view, first->start - 1) == '+')
        return;
    const Word *cue = nearest_before(&reading->words, first, CARD_CUE | PHONE_CUE, CARD_REACH);
    if ((has(cue, CARD_CUE) && !has(first - 1, SERIAL_CUE)) ||
        (!has(cue, PHONE_CUE) && is_card_named_after(word)))
        claim_words(reading, first, word - 1, PII_CARD, "payment card", "context");
}

static void try_document(Reading *reading, Word *cue)
{
    Word *first = cue + 1;
    while (first < cue + 4 && is_among(&reading->words, first, " id is no nr number was "))
        first++;
    if (!has(first, HAS_DIGIT) || first->gap & (GAP_EDGE | GAP_PARAGRAPH))
        return;
    const Word *last = first;
    while (last < first + 4 && last[1].gap == GAP_HYPHEN && has(last + 1, HAS_DIGIT))
        last++;
    size_t length = last->end - first->start;
    bool is_date = last == first + 2 && length == 10 && length_of(first + 1) == 2;
    if (length >= 6 && length <= 20 && !is_date)
        claim_words(reading, first, last, PII_NATIONAL_ID, "passport or licence", "context");
}

static bool is_password_byte(uint8_t byte)
{
    return byte > ' ' && !is_one_of(byte, "\"'`,;<>()[]{}");
}

// It must mix letters and digits, and so be neither a word of the sentence nor a variable.
static void try_password(Reading *reading, Word *cue)
{
    const View *view = &reading->words.view;
    bool is_said = is_among(&reading->words, cue + 1, " is was ");
    Word *first = cue + 1 + is_said;
    bool is_assigned =
        first->gap & GAP_COLON || memchr(view->bytes + cue->end, '=', first->start - cue->end);
    if ((!is_said && !is_assigned) || first->gap & (GAP_LINE | GAP_EDGE) ||
        is_one_of(peek(view, first->start - 1), "${<%"))
        return;
    size_t end = first->start + run_from(view, first->start, is_password_byte, LONGEST_PASSWORD);
    end -= peek(view, end - 1) == '.';
    bool digit = false;
    bool letter = false;
    for (size_t at = first->start; at < end; at++) {
        digit |= is_digit(view->bytes[at]);
        letter |= is_letter(view->bytes[at]);
    }
    if (digit && letter && end - first->start >= 6 && !is_one_of(peek(view, end), "([") &&
        (peek(view, end) & 0xc0) != 0x80)
        claim(reading, first, (PiiSpan){PII_SECRET, "password", "context", first->start, end});
}

static bool is_token_byte(uint8_t byte)
{
    return is_base64url(byte) || is_one_of(byte, ".~+/=");
}

// As in "Authorization: Basic dXNlcjpwYXNz" and "Bearer 8f3a9c1e". A word of prose, or a stand-in
// such as YOUR_TOKEN, has neither a digit nor capitals among small letters.
static void try_http_credential(Reading *reading, Word *cue)
{
    const View *view = &reading->words.view;
    Word *first = cue + 1 + is_among(&reading->words, cue + 1, " apikey basic token ");
    if ((first == cue + 1 && !is_among(&reading->words, cue, " bearer ")) ||
        first->gap != GAP_SPACE)
        return;
    size_t end = first->start + run_from(view, first->start, is_token_byte, view->length);
    end -= peek(view, end - 1) == '.';
    bool digit = false, capital = false, small = false;
    for (size_t at = first->start + 1; at < end; at++) {
        digit |= is_digit(view->bytes[at]);
        capital |= is_upper(view->bytes[at]);
        small |= is_lower(view->bytes[at]);
    }
    if (end - first->start >= SHORTEST_TOKEN && (digit || (capital && small)))
        claim(reading, first,
              (PiiSpan){PII_SECRET, "http credential", "context", first->start, end});
}

void find_labelled_values(Reading *reading)
{
    for (Word *word = reading->words.first; word < reading->words.end; word++) {
        if (has(word, BIRTH_CUE))
            try_birth_date(reading, word);
        else if (has(word, DOCUMENT_CUE))
            try_document(reading, word);
        else if (has(word, PASSWORD_CUE))
            try_password(reading, word);
        else if (has(word, SCHEME_CUE))
            try_http_credential(reading, word);
        else if (has(word, NUMBER) && !(has(word - 1, NUMBER) && word->gap <= GAP_HYPHEN))
            try_card(reading, word);
    }
}
