// Finds payment card numbers. One number in ten passes Luhn's check, so issuer, length and grouping
// must fit too.
#include "detect/checksums.h"
#include "detect/numbers.h"
#include "detect/search.h"

#define LENGTH(digits) (1U << (digits))
#define LENGTHS(from, to) (LENGTH((to) + 1) - LENGTH(from))
#define CARD_LABELS                                                                                \
    "card|credit|debit|cc|ccn|pan|visa|mastercard|maestro|amex|unionpay|creditcard|cardnumber"

typedef struct {
    const char *name;
    unsigned lowest; // of the first four digits
    unsigned highest;
    unsigned usual_lengths;
    unsigned rare_lengths; // mostly ids or bar codes, unless grouped or labelled
} Issuer;

static const Issuer issuers[] = {
    {"visa", 4000, 4999, LENGTH(16), LENGTH(13) | LENGTH(19)},
    {"mastercard", 5100, 5599, LENGTH(16)},
    {"mastercard", 2221, 2720, LENGTH(16)},
    {"american express", 3400, 3499, LENGTH(15)},
    {"american express", 3700, 3799, LENGTH(15)},
    {"discover", 6011, 6011, LENGTH(16), LENGTHS(17, 19)},
    {"discover", 6440, 6599, LENGTH(16), LENGTHS(17, 19)},
    {"diners club", 3000, 3059, LENGTH(14) | LENGTH(16)},
    {"diners club", 3600, 3699, LENGTH(14), LENGTH(16)},
    {"diners club", 3800, 3999, LENGTH(14), LENGTH(16)},
    {"jcb", 3528, 3589, LENGTH(16), LENGTHS(17, 19)},
    {"unionpay", 6200, 6299, LENGTH(16), LENGTHS(17, 19)},
    {"mir", 2200, 2204, LENGTH(16), LENGTHS(17, 19)},
    {"maestro", 5018, 5038, 0, LENGTHS(13, 19)},
    {"maestro", 6304, 6304, 0, LENGTHS(13, 19)},
    {"maestro", 6759, 6763, LENGTH(16), LENGTHS(13, 19)},
};

static const char *const groupings[] = {
    "9999_9999_9999_9999_999", "9999_9999_9999_9999", "9999_9999_9999_999", "9999_9999_9999_99",
    "9999_9999_9999_9",        "9999_999999_99999",   "9999_999999_9999",
};

static const Issuer *issuer_of(const Number *number)
{
    unsigned opening = digits_value(number->text, 4);
    for (const Issuer *issuer = issuers; issuer < issuers + COUNT(issuers); issuer++)
        if (opening >= issuer->lowest && opening <= issuer->highest &&
            (issuer->usual_lengths | issuer->rare_lengths) & LENGTH(number->length))
            return passes_luhn(number->text) ? issuer : NULL;
    return NULL;
}

static const Issuer *read_unbroken(const View *view, size_t at, size_t length, Number *number)
{
    static const char longest[] = "9999999999999999999";
    if (length >= sizeof longest ||
        !read_number_as(view, at, longest + (sizeof longest - 1 - length), number))
        return NULL;
    const Issuer *issuer = issuer_of(number);
    if (!issuer || issuer->usual_lengths & LENGTH(length))
        return issuer;
    return is_labelled(view, at, CARD_LABELS) ? issuer : NULL;
}

static const Issuer *read_grouped(const View *view, size_t at, Number *number)
{
    for (size_t i = 0; i < COUNT(groupings); i++) {
        const Issuer *issuer =
            read_number_as(view, at, groupings[i], number) ? issuer_of(number) : NULL;
        if (issuer)
            return issuer;
    }
    return NULL;
}

// Any four neighbours in a row of four-digit numbers have a card's layout; but so do cards in a
// row.
static bool is_in_table(const View *view, size_t start, size_t end)
{
    uint8_t separator = view->bytes[start + 4];
    size_t pitch = end + 1 - start;
    Number neighbour;
    if (peek(view, start - 1) == separator && run_before(view, start - 1, is_digit, 5) == 4 &&
        (start < pitch || !read_grouped(view, start - pitch, &neighbour)))
        return true;
    return peek(view, end) == separator && run_from(view, end + 1, is_digit, 5) == 4 &&
           !read_grouped(view, end + 1, &neighbour);
}

void find_card_at(const View *view, size_t at)
{
    if (!wants(view, FINDING_CARD) || !is_one_of(view->bytes[at], "23456"))
        return;
    Number number;
    const Issuer *issuer = NULL;
    size_t digits = run_from(view, at, is_digit, 20);
    if (digits >= 13) {
        issuer = read_unbroken(view, at, digits, &number);
    } else if (digits == 4) {
        issuer = read_grouped(view, at, &number);
        if (issuer && is_in_table(view, at, number.end) && !is_labelled(view, at, CARD_LABELS))
            return;
    }
    if (issuer)
        report_match(view,
                     (Match){FINDING_CARD, issuer->name, at, number.end, number.plus_for_space});
}
