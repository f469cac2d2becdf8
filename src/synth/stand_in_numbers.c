// A stand-in passes the checks that its original passes, and fails the rest. So it depends on the
// value alone, and not on how that was found, and no two values share one.
#include <ctype.h>
#include <string.h>

#include "detect/checksums.h"
#include "synth/code.h"
#include "synth/stand_in.h"

#define FIRST(count) ((UINT64_C(1) << (count)) - 1)
#define AT(place) (UINT64_C(1) << (place))

enum {
    ISSUER_DIGITS = 6,
    RESIDENT_ID_LENGTH = 18,
    NIR_LENGTH = 15,
};

typedef struct {
    Code code;
    unsigned (*classify)(const Code *code); // may be NULL
    uint64_t kept;                          // one bit for each character
    bool may_end_in_x;
    const char *alphabets[LONGEST_CODE];
} Walk;

static void spell(Walk *walk, const Place *places)
{
    for (size_t i = 0; i < walk->code.length; i++)
        if (!(walk->kept & AT(i)))
            walk->code.text[i] = walk->alphabets[i][places++->value];
}

static unsigned classify_places(const Place *places, void *context)
{
    Walk *walk = context;
    spell(walk, places);
    return walk->classify(&walk->code);
}

static void walk_on(Walk *walk, Subkey key)
{
    Place places[LONGEST_CODE];
    size_t count = 0;
    for (size_t i = 0; i < walk->code.length; i++) {
        char one = walk->code.text[i];
        const char *alphabet = one <= '9' ? "0123456789" : "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
        if (walk->may_end_in_x && i + 1 == walk->code.length)
            alphabet = "0123456789X";
        walk->alphabets[i] = alphabet;
        if (!(walk->kept & AT(i)))
            places[count++] = (Place){strchr(alphabet, one) - alphabet, strlen(alphabet)};
    }
    permute(&key, places, count, walk->classify ? classify_places : NULL, walk);
    spell(walk, places);
}

static Subkey key_by_opening(const unsigned char *key, const char *purpose, Code code, size_t count)
{
    code.text[count] = '\0';
    return subkey_for(key, purpose, code.text);
}

static unsigned classify_card(const Code *code)
{
    return passes_luhn(code->text);
}

char *stand_in_card(const unsigned char *key, const char *text)
{
    Walk walk = {.classify = classify_card, .kept = FIRST(ISSUER_DIGITS)};
    if (!code_read(text, &walk.code) || strspn(walk.code.text, "0123456789") < walk.code.length ||
        walk.code.length < 12)
        return NULL;
    walk_on(&walk, key_by_opening(key, "card", walk.code, ISSUER_DIGITS));
    return code_laid_out_as(&walk.code, text);
}

static unsigned classify_iban(const Code *code)
{
    return is_valid_iban(code->text);
}

char *stand_in_iban(const unsigned char *key, const char *text)
{
    Walk walk = {0};
    const char *iban = walk.code.text;
    if (!code_read(text, &walk.code) || walk.code.length < 8 || iban[0] < 'A' || iban[1] < 'A' ||
        iban[2] > '9' || iban[3] > '9')
        return NULL;
    // Working the check digits out saves a walk of 97 steps.
    bool is_valid = is_valid_iban(iban);
    walk.kept = FIRST(is_valid ? 4 : 2);
    walk.classify = is_valid ? NULL : classify_iban;
    walk_on(&walk, key_by_opening(key, "iban", walk.code, 2));
    if (is_valid)
        set_iban_check_digits(walk.code.text);
    return code_laid_out_as(&walk.code, text);
}

// Province, century and Corsica's letter stay, or valid numbers would be too far apart.
char *stand_in_national_id(const unsigned char *key, const char *text)
{
    Walk walk = {.classify = national_schemes_of};
    if (!code_read(text, &walk.code))
        return NULL;
    const char *id = walk.code.text;
    if (walk.code.length == RESIDENT_ID_LENGTH && (id[17] <= '9' || id[17] == 'X')) {
        walk.kept = FIRST(2) | AT(6) | AT(7);
        walk.may_end_in_x = true;
    } else if (walk.code.length == NIR_LENGTH && id[6] > '9') {
        walk.kept = AT(5) | AT(6);
    }
    walk_on(&walk, subkey_for(key, "national id", ""));
    return code_laid_out_as(&walk.code, text);
}

// No area code or exchange in North America starts with 0 or 1.
static unsigned classify_phone(const Code *code)
{
    if (code->text[0] < '2')
        return code->text[0];
    return code->length == 10 && code->text[3] >= '2';
}

// The prefix does not count, so a number agrees with itself written for abroad.
char *stand_in_phone(const unsigned char *key, const char *text)
{
    Code digits = {0};
    for (const char *at = text; *at && digits.length <= LONGEST_CODE - 1; at++)
        if (isdigit((unsigned char)*at))
            digits.text[digits.length++] = *at;
    if (digits.length < 4 || digits.length == LONGEST_CODE)
        return NULL;
    size_t prefix = phone_prefix_length(&digits, text[strcspn(text, "+0123456789")] == '+');
    Walk walk = {.code.length = digits.length - prefix, .classify = classify_phone};
    memcpy(walk.code.text, digits.text + prefix, walk.code.length);
    walk_on(&walk, subkey_for(key, "phone", ""));
    memcpy(digits.text + prefix, walk.code.text, walk.code.length);
    char *phone = copy_text(text);
    const char *next = digits.text;
    for (char *at = phone; *at; at++)
        if (isdigit((unsigned char)*at))
            *at = *next++;
    return phone;
}
