#include "table/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define DIGITS "0123456789"
#define SKIP_ONE_OF(text, list) skip_one_of(text, list, COUNT(list))

enum {
    LONGEST_NUMERAL = 100,
    EXACT_DIGITS = 15,
    SHORTEST_PHONE = 8,
};

static const char *const blanks[] = {" ", "\u00a0", "\u202f"};
static const char *const apostrophes[] = {"'", "’"};
static const char *const minuses[] = {"-", "−"};
static const char *const currencies[] = {"$", "€", "£", "¥", "₹", "₩", "₽", "₺", "R$", "US$"};

typedef struct {
    const char *at;
    char plain[LONGEST_NUMERAL + 8]; // as strtod takes it
    size_t length;
} Scanner;

static bool skip_one_of(Scanner *scanner, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*scanner->at == *words[i] && strncmp(scanner->at, words[i], strlen(words[i])) == 0) {
            scanner->at += strlen(words[i]);
            return true;
        }
    return false;
}

static bool skip(Scanner *scanner, char letter)
{
    bool is_there = *scanner->at == letter;
    scanner->at += is_there;
    return is_there;
}

static size_t take(Scanner *scanner, size_t count)
{
    memcpy(scanner->plain + scanner->length, scanner->at, count);
    scanner->length += count;
    scanner->at += count;
    return count;
}

static size_t take_digits(Scanner *scanner)
{
    return take(scanner, strspn(scanner->at, DIGITS));
}

// Groups are of three, but in India only the last is, and the others are of two.
static bool take_whole_part(Scanner *scanner, char separator)
{
    size_t first = take_digits(scanner), last = 3;
    while (first >= 1 && first <= 3 && scanner->plain[0] != '0') {
        const char *before = scanner->at;
        bool is_separated = skip(scanner, separator) || SKIP_ONE_OF(scanner, blanks) ||
                            SKIP_ONE_OF(scanner, apostrophes);
        if (!is_separated || !strspn(scanner->at, DIGITS)) {
            scanner->at = before;
            break;
        }
        last = take_digits(scanner);
        if (last != 3 && (last != 2 || *before != ','))
            return false;
    }
    return last == 3;
}

static int take_exponent(Scanner *scanner)
{
    if (*scanner->at != 'e' && *scanner->at != 'E')
        return 0;
    size_t start = 1 + (scanner->at[1] == '-' || scanner->at[1] == '+');
    size_t digits = strspn(scanner->at + start, DIGITS);
    if (digits < 1 || digits > 3)
        return 0;
    int exponent = (int)strtol(scanner->at + 1, NULL, 10);
    take(scanner, start + digits);
    return exponent;
}

static bool take_magnitude(Scanner *scanner, char mark, bool has_plus, Numeral *numeral)
{
    if (!take_whole_part(scanner, mark == '.' ? ',' : '.'))
        return false;
    size_t whole = scanner->length;
    scanner->plain[scanner->length++] = '.';
    size_t fraction = skip(scanner, mark) ? take_digits(scanner) : 0;
    numeral->decimals = (int)fraction - take_exponent(scanner);
    numeral->is_code = (whole > 1 && scanner->plain[0] == '0') ||
                       (!fraction && whole >= (has_plus ? SHORTEST_PHONE : EXACT_DIGITS + 1));
    numeral->value = strtod(scanner->plain, NULL);
    return whole + fraction > 0 && isfinite(numeral->value);
}

// In decimal, so that "7.3%" is the very number that "0.073" is.
static void take_hundredth(Scanner *scanner, Numeral *numeral)
{
    bool has_exponent = strpbrk(scanner->plain, "eE");
    memcpy(scanner->plain + scanner->length, "e-2", sizeof "e-2");
    numeral->value = has_exponent ? numeral->value / 100 : strtod(scanner->plain, NULL);
    numeral->decimals += 2;
}

bool numeral_read(const char *text, char mark, Numeral *numeral)
{
    if (strnlen(text, LONGEST_NUMERAL) == LONGEST_NUMERAL)
        return false;
    Scanner scanner = {text};
    bool is_bracketed = skip(&scanner, '('), has_plus = skip(&scanner, '+');
    bool is_negative = !has_plus && SKIP_ONE_OF(&scanner, minuses);
    if (SKIP_ONE_OF(&scanner, currencies)) {
        SKIP_ONE_OF(&scanner, blanks);
        is_negative = is_negative || SKIP_ONE_OF(&scanner, minuses);
    }
    if (!take_magnitude(&scanner, mark, has_plus, numeral))
        return false;
    SKIP_ONE_OF(&scanner, blanks);
    if (skip(&scanner, '%'))
        take_hundredth(&scanner, numeral);
    else
        SKIP_ONE_OF(&scanner, currencies);
    numeral->value = is_negative || is_bracketed ? 0 - numeral->value : numeral->value;
    numeral->decimals = numeral->decimals > 0 ? numeral->decimals : 0;
    return (!is_bracketed || skip(&scanner, ')')) && !*scanner.at;
}
