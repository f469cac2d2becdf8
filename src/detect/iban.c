// Finds international bank account numbers, unbroken or in groups of four.
#include <stdlib.h>
#include <string.h>

#include "detect/checksums.h"
#include "detect/numbers.h"
#include "detect/search.h"

// Sorted. Each country, then what follows its check digits, as the IBAN registry writes it: so many
// digits (n), letters (a), or either (c).
static const char countries[][12] = {
    "AD8n12c",    "AE19n",     "AL8n16c",    "AT16n",     "AZ4a20c",   "BA16n",      "BE12n",
    "BG4a6n8c",   "BH4a14c",   "BI23n",      "BR23n1a1c", "BY4c4n16c", "CH5n12c",    "CR18n",
    "CY8n16c",    "CZ20n",     "DE18n",      "DJ23n",     "DK14n",     "DO4c20n",    "EE16n",
    "EG25n",      "ES20n",     "FI14n",      "FK2a12n",   "FO14n",     "FR10n11c2n", "GB4a14n",
    "GE2a16n",    "GI4a15c",   "GL14n",      "GR7n16c",   "GT24c",     "HN4a20n",    "HR17n",
    "HU24n",      "IE4a14n",   "IL19n",      "IQ4a15n",   "IS22n",     "IT1a10n12c", "JO4a4n18c",
    "KW4a22c",    "KZ3n13c",   "LB4n20c",    "LC4a24c",   "LI5n12c",   "LT16n",      "LU3n13c",
    "LV4a13c",    "LY21n",     "MC10n11c2n", "MD20c",     "ME18n",     "MK3n10c2n",  "MN16n",
    "MR23n",      "MT4a5n18c", "MU4a19n3a",  "NI4a20n",   "NL4a10n",   "NO11n",      "OM3n16c",
    "PK4a16c",    "PL24n",     "PS4a21c",    "PT21n",     "QA4a21c",   "RO4a16c",    "RS18n",
    "RU14n15c",   "SA2n18c",   "SC4a20n3a",  "SD14n",     "SE20n",     "SI15n",      "SK20n",
    "SM1a10n12c", "SO19n",     "ST21n",      "SV4a20n",   "TL19n",     "TN20n",      "TR6n16c",
    "UA6n19c",    "VA18n",     "VG4a16n",    "XK16n",     "YE4a4n18c",
};

static int compare_countries(const void *left, const void *right)
{
    return memcmp(left, right, 2);
}

// The first group sets the style of the rest, which UUIDs and random base64 do not keep to.
typedef struct {
    ByteClass *is_letter;
    uint8_t separator; // NUL if unbroken
} Style;

static bool read_characters(const View *view, Style style, size_t count, char sort, Number *number)
{
    for (size_t i = 0; i < count; i++) {
        bool opens_group = number->length && number->length % 4 == 0;
        if (style.separator && opens_group && peek(view, number->end++) != style.separator)
            return false;
        uint8_t byte = peek(view, number->end++);
        bool letter = style.is_letter(byte);
        if (letter ? sort == 'n' : sort == 'a' || !is_digit(byte))
            return false;
        number->text[number->length++] = (char)(letter ? byte & ~0x20 : byte);
    }
    return true;
}

static bool read_iban(const View *view, size_t at, const char *structure, Number *number)
{
    uint8_t fifth = peek(view, at + 4);
    Style style = {is_lower(view->bytes[at]) ? is_lower : is_upper,
                   is_one_of(fifth, " +-") ? fifth : 0};
    *number = (Number){.end = at, .plus_for_space = fifth == '+'};
    if (!read_characters(view, style, 2, 'a', number) ||
        !read_characters(view, style, 2, 'n', number))
        return false;
    for (char *sort; *structure; structure = sort + 1) {
        size_t count = strtoul(structure, &sort, 10);
        if (!read_characters(view, style, count, *sort, number))
            return false;
    }
    return !is_alnum(peek(view, number->end));
}

void find_iban_at(const View *view, size_t at)
{
    if (!wants(view, FINDING_IBAN) || !is_letter(peek(view, at + 1)) ||
        !is_digit(peek(view, at + 3)))
        return;
    uint8_t code[2] = {view->bytes[at] & ~0x20, view->bytes[at + 1] & ~0x20};
    const char *country =
        bsearch(code, countries, COUNT(countries), sizeof *countries, compare_countries);
    Number number;
    if (country && read_iban(view, at, country + 2, &number) && is_valid_iban(number.text))
        report_match(view, (Match){FINDING_IBAN, "iban", at, number.end, number.plus_for_space});
}
