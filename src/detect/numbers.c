#include "detect/numbers.h"

#include "detect/search.h"

enum {
    NUMBER_KINDS =
        1 << FINDING_CARD | 1 << FINDING_IBAN | 1 << FINDING_SSN | 1 << FINDING_NATIONAL_ID,
    FEWEST_DIGITS = 6,
    OPENING_LENGTH = 12,
    MOST_OPENING_LETTERS = 6,
};

static bool fits(uint8_t byte, char place)
{
    return (place != 'A' && is_digit(byte)) || (place != '9' && is_upper(byte));
}

// Takes what a layout's `place` asks for. `separator` is the one in use, or NUL before the first.
static bool read_place(const View *view, char place, uint8_t *separator, Number *number)
{
    uint8_t byte = peek(view, number->end);
    if (place == '9' || place == 'A' || place == 'X') {
        number->text[number->length++] = (char)byte;
        number->end++;
        return fits(byte, place);
    }
    if (place == '?' && !is_one_of(byte, " +-."))
        return true;
    number->end++;
    number->plus_for_space |= byte == '+';
    if (place != '_')
        return place == '?' || byte == (uint8_t)place;
    if (!*separator && is_one_of(byte, " +-"))
        *separator = byte;
    return byte && byte == *separator;
}

static bool is_joined(uint8_t joint, uint8_t beyond, bool dashed)
{
    return is_alnum(joint) || ((joint == '.' || (dashed && joint == '-')) && is_digit(beyond));
}

static bool stands_alone(const View *view, size_t start, size_t end)
{
    bool dashed = false;
    for (size_t at = start; at < end; at++)
        dashed = dashed || view->bytes[at] == '-';
    uint8_t before = peek(view, start - 1);
    uint8_t further = peek(view, start - 2);
    bool is_fraction = before == '.' && is_one_of(further, " =(,-+[");
    return !is_fraction && !is_joined(before, further, dashed) &&
           !is_joined(peek(view, end), peek(view, end + 1), dashed);
}

bool read_number_as(const View *view, size_t at, const char *layout, Number *number)
{
    *number = (Number){.end = at};
    uint8_t separator = 0;
    for (; *layout; layout++)
        if (!read_place(view, *layout, &separator, number))
            return false;
    return stands_alone(view, at, number->end);
}

// A quick test that every layout which opens with a digit passes, and few other words do.
static bool opens_long_number(const View *view, size_t at)
{
    size_t digits = 0;
    for (size_t end = at + OPENING_LENGTH; at < end && digits < FEWEST_DIGITS; at++) {
        if (is_digit(peek(view, at)))
            digits++;
        else if (!is_one_of(peek(view, at), " +-.") || !is_digit(peek(view, at + 1)))
            return false;
    }
    return digits == FEWEST_DIGITS;
}

// The same for the layouts that open with a capital.
static bool opens_lettered_number(const View *view, size_t at)
{
    return is_upper(view->bytes[at]) &&
           (is_digit(peek(view, at + 3)) || is_digit(peek(view, at + 6)));
}

static void find_at_word(const View *view, size_t at)
{
    if (is_digit(view->bytes[at])) {
        if (opens_long_number(view, at)) {
            find_card_at(view, at);
            find_national_id_at(view, at);
        }
        return;
    }
    if (is_digit(peek(view, at + 2)))
        find_iban_at(view, at);
    if (opens_lettered_number(view, at))
        find_national_id_at(view, at);
}

// Only words at or just before a digit are tried.
void find_numbers(const View *view)
{
    if (!(view->search->kinds & NUMBER_KINDS))
        return;
    size_t end = lesser(view->to + MOST_OPENING_LETTERS, view->length);
    for (size_t at = view->from; at < view->to;) {
        size_t digit = at;
        while (digit < end && !is_digit(view->bytes[digit]))
            digit++;
        if (digit - at > MOST_OPENING_LETTERS)
            at = digit - MOST_OPENING_LETTERS;
        for (; at <= digit && at < view->to; at++)
            if (!is_alnum(peek(view, at - 1)) && is_alnum(view->bytes[at]))
                find_at_word(view, at);
        if (is_digit(peek(view, digit)))
            at += run_from(view, at, is_alnum, back_from(view->to, at));
    }
}
