#include "synth/identifiers.h"

#include <ctype.h>
#include <string.h>

#include "base/random.h"
#include "synth/code.h"
#include "synth/person.h"

enum {
    MOST_TRIES = 100000
};

typedef struct {
    Person person;
    const char *column, *example;
    Code code; // of the example; empty if it has none
    uint64_t seed;
} Wish;

static char *text_of(Trait *trait, const Person *person)
{
    Buffer out = buffer_with_maximum(KIB);
    trait(&out, person);
    return buffer_take(&out);
}

static bool mentions(const char *column, const char *words)
{
    AUTO_STRINGS Strings list = strings_split(words, "|");
    EACH (word, &list)
        if (strcasestr(column, *word))
            return true;
    return false;
}

// A character beyond ASCII becomes a letter.
static char *pattern_of(const char *example)
{
    Buffer pattern = buffer_with_maximum(2 * strlen(example));
    bool is_first = true;
    for (const unsigned char *at = (const unsigned char *)example; *at; at++) {
        if (isdigit(*at))
            buffer_add_text(&pattern, is_first && *at != '0' ? "%" : "#");
        else if (isalpha(*at) || *at >= 0xc0)
            buffer_add_text(&pattern, isupper(*at) ? "?" : "~");
        else if (*at < 0x80)
            buffer_format(&pattern, "\\%c", *at);
        is_first &= !isalnum(*at);
    }
    return buffer_take(&pattern);
}

static char *make_shape(const Wish *wish, const char *example, uint64_t attempt)
{
    AUTO_FREE char *pattern = pattern_of(*example ? example : "AA000000");
    Buffer out = buffer_with_maximum(strlen(pattern));
    add_pattern(&out, pattern,
                draw_distinct(wish->seed + attempt, wish->person.row, pattern_size(pattern)));
    return buffer_take(&out);
}

// Takes `text`, and spaces it as the example if that has as many letters and digits.
static char *laid_out(const Wish *wish, char *text)
{
    Code code;
    if (code_read(text, &code) && code.length == wish->code.length)
        replace_text(&text, code_laid_out_as(&code, wish->example));
    return text;
}

static char *in_case_of(const char *example, char *text)
{
    bool has_capital = strpbrk(example, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    bool has_small = strpbrk(example, "abcdefghijklmnopqrstuvwxyz");
    for (unsigned char *at = (unsigned char *)text; has_capital != has_small && *at; at++)
        *at = has_capital ? toupper(*at) : tolower(*at);
    return text;
}

static char *make_name(const Wish *wish)
{
    const Person *person = &wish->person;
    if (mentions(wish->column, "user|login|handle"))
        return text_of(add_user_name, person);
    if (mentions(wish->column, "first|given|forename|fname|vorname|prenom|prénom"))
        return text_of(add_given_name, person);
    if (mentions(wish->column, "last|family|surname|nachname|apellido|sobrenome") ||
        strcasecmp(wish->column, "lname") == 0)
        return text_of(add_family_name, person);
    if (strchr(wish->example, ','))
        return format("%s, %s", person->family->written, person->given->written);
    return text_of(add_full_name, person);
}

static char *make_address(const Wish *wish)
{
    if (mentions(wish->column, "zip|postcode|postal|post_code|plz")) {
        bool is_zip = !*wish->example || (strlen(wish->example) == 5 && wish->code.text[0] <= '9');
        return is_zip ? text_of(add_postcode, &wish->person) : make_shape(wish, wish->example, 0);
    }
    Trait *trait = mentions(wish->column, "city|town")               ? add_city
                   : mentions(wish->column, "state|region|province") ? add_region
                   : strpbrk(wish->example, ",\n")                   ? add_address
                                                                     : add_street;
    return in_case_of(wish->example, text_of(trait, &wish->person));
}

// From a locale with that country code and as many digits; else any digits after the code.
static char *make_phone(const Wish *wish)
{
    const Code *model = &wish->code;
    size_t prefix = phone_prefix_length(model, strchr(wish->example, '+'));
    const char *country_code = model->text + strspn(model->text, "0");
    bool has_country = country_code < model->text + prefix;
    for (Country country = 0; country < COUNTRY_COUNT; country++) {
        const char *calling = locale_facts[country]->calling_code;
        if (has_country && strncmp(country_code, calling, strlen(calling)) != 0)
            continue;
        Person person = person_at(wish->person.population, locale_of(country), wish->person.row);
        AUTO_FREE char *phone = text_of(add_phone, &person);
        Code code;
        code_read(phone, &code);
        size_t trunk = code.text[0] == '0';
        if (code.length - trunk == model->length - prefix && (has_country || trunk == prefix))
            return laid_out(wish, format("%.*s%s", (int)prefix, model->text, code.text + trunk));
    }
    if (model->length <= prefix)
        return text_of(add_phone, &wish->person);
    AUTO_FREE char *rest = make_shape(wish, model->text + prefix, 0);
    return laid_out(wish, format("%.*s%s", (int)prefix, model->text, rest));
}

static char *make_card(const Wish *wish)
{
    size_t length = wish->code.length;
    Buffer out = buffer_with_maximum(KIB);
    add_card_of_length(&out, &wish->person, length >= 12 && length <= 19 ? length : 16);
    return laid_out(wish, buffer_take(&out));
}

static char *make_iban(const Wish *wish)
{
    const char *model = wish->code.text;
    if (wish->code.length < 8 || model[0] < 'A' || model[1] < 'A')
        return text_of(add_iban, &wish->person);
    for (Country country = COUNTRY_GB; country <= COUNTRY_BR; country++) {
        if (strncmp(model, locale_facts[country]->name + 3, 2) != 0)
            continue;
        Person person = person_at(wish->person.population, locale_of(country), wish->person.row);
        return laid_out(wish, text_of(add_iban, &person));
    }
    AUTO_FREE char *account = make_shape(wish, model + 4, 0);
    char *iban = format("%.2s00%s", model, account);
    set_iban_check_digits(iban);
    return laid_out(wish, iban);
}

// Valid under the first scheme that the example is.
static char *make_national_id(const Wish *wish)
{
    if (!wish->code.length)
        return text_of(add_ssn, &wish->person);
    unsigned schemes = national_schemes_of(&wish->code);
    unsigned wanted = schemes & -schemes;
    AUTO_FREE char *pattern = pattern_of(wish->code.text);
    if (wanted && wish->code.length == 18)
        replace_text(&pattern, copy_text("11010#19##0%1#####")); // or few would be valid
    uint64_t seed = random_at(wish->seed, wish->person.row);
    for (uint64_t attempt = 0;; attempt++) {
        AUTO_BUFFER Buffer id = buffer_with_maximum(KIB);
        Code code;
        add_pattern(&id, pattern, random_at(seed, attempt));
        code_read(id.data, &code);
        if ((national_schemes_of(&code) & wanted) == wanted || attempt == MOST_TRIES)
            return code_laid_out_as(&code, wish->example);
    }
}

static char *make_birth(const Wish *wish)
{
    WrittenDate written;
    if (!written_date_read(wish->example, &written))
        written_date_read("1970-01-31", &written);
    return written_date_replace(&written, person_birth(&wish->person));
}

static char *make_of_type(PiiType type, const Wish *wish)
{
    switch (type) {
    case PII_EMAIL:
        return text_of(add_email, &wish->person);
    case PII_PHONE:
        return make_phone(wish);
    case PII_CARD:
        return make_card(wish);
    case PII_IBAN:
        return make_iban(wish);
    case PII_SSN:
        return laid_out(wish, text_of(add_ssn, &wish->person));
    case PII_NATIONAL_ID:
        return make_national_id(wish);
    case PII_IP:
        return text_of(strchr(wish->example, ':') ? add_ipv6 : add_ipv4, &wish->person);
    case PII_DATE_OF_BIRTH:
        return make_birth(wish);
    case PII_PERSON:
        return in_case_of(wish->example, make_name(wish));
    case PII_ADDRESS:
        return make_address(wish);
    default:
        return make_shape(wish, wish->example, 0);
    }
}

char *make_identifier(PiiType type, const char *column_name, const char *example, uint64_t seed,
                      size_t row)
{
    Population population = population_of(seed, USUAL_TODAY, USUAL_LEAST_AGE, USUAL_MOST_AGE);
    Wish wish = {person_at(&population, locale_of(COUNTRY_US), row), column_name,
                 example ? example : "", .seed = random_for(seed, column_name)};
    if (!code_read(wish.example, &wish.code))
        wish.code = (Code){0};
    return make_of_type(type, &wish);
}
