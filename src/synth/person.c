#include "synth/person.h"

#include "base/random.h"

#define PICK(list, draw) (&(list).items[(draw) % (list).count])

enum {
    DRAW_SEX,
    DRAW_GIVEN,
    DRAW_FAMILY,
    DRAW_SECOND_FAMILY,
    DRAW_BIRTH,
    DRAW_STREET,
    DRAW_HOUSE,
    DRAW_POSTCODE,
    DRAW_USER_NAME,
    DRAW_DOMAIN,
};

static int64_t years_before(Date date, int years)
{
    date.year -= years;
    date.day -= !is_real_date(date);
    return days_of(date);
}

Population population_of(uint64_t seed, Date today, int least_age, int most_age)
{
    return (Population){random_for(seed, "people"), today, years_before(today, most_age + 1) + 1,
                        years_before(today, least_age)};
}

uint64_t person_number(const Person *person, Series series, uint64_t size)
{
    return draw_distinct(person->population->seed + series, person->row, size);
}

// The city follows from the phone, so that no phone comes twice until all have been used.
Person person_at(const Population *population, const Locale *locale, uint64_t row)
{
    uint64_t seed = random_at(population->seed, row);
    Person person = {population, locale, row, seed, .is_woman = random_at(seed, DRAW_SEX) % 2};
    const Names *given = person.is_woman ? &locale->women : &locale->men;
    person.given = PICK(*given, random_at(seed, DRAW_GIVEN));
    person.family = PICK(locale->families, random_at(seed, DRAW_FAMILY));
    if (locale->facts->has_two_family_names)
        person.second_family = PICK(locale->families, random_at(seed, DRAW_SECOND_FAMILY));
    uint64_t phone = person_number(&person, SERIES_PHONE, locale->phones);
    person.city = &locale->facts->cities[phone % locale->facts->city_count];
    person.phone_line = phone / locale->facts->city_count;
    return person;
}

Date person_birth(const Person *person)
{
    const Population *population = person->population;
    uint64_t days = population->latest_birth - population->earliest_birth + 1;
    return date_of(population->earliest_birth +
                   (int64_t)(random_at(person->seed, DRAW_BIRTH) % days));
}

static void add_street_name(Buffer *out, const Person *person)
{
    buffer_add_text(out, *PICK(person->locale->streets, random_at(person->seed, DRAW_STREET)));
}

static void add_house(Buffer *out, const Person *person)
{
    static const char *const patterns[COUNTRY_COUNT][2] = {
        [COUNTRY_US] = {"%##", "%###"}, [COUNTRY_GB] = {"%#", "1##"},
        [COUNTRY_DE] = {"%", "%#"},     [COUNTRY_FR] = {"%#", "1##"},
        [COUNTRY_ES] = {"%", "%#"},     [COUNTRY_BR] = {"%##", "1###"},
        [COUNTRY_JP] = {"%-%", "1#-%"},
    };
    uint64_t draw = random_at(person->seed, DRAW_HOUSE);
    add_pattern(out, patterns[person->locale->country][draw % 2], draw / 2);
}

static void add_layout(Buffer *out, const Person *person, const char *layout)
{
    static Trait *const traits[256] = {
        ['G'] = add_given_name, ['F'] = add_family_name, ['S'] = add_street_name,
        ['N'] = add_house,      ['L'] = add_street,      ['C'] = add_city,
        ['R'] = add_region,     ['P'] = add_postcode,
    };
    for (; *layout; layout++)
        if (traits[(unsigned char)*layout])
            traits[(unsigned char)*layout](out, person);
        else
            buffer_add(out, layout, 1);
}

void add_full_name(Buffer *out, const Person *person)
{
    add_layout(out, person, person->locale->facts->name_layout);
}

void add_given_name(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->given->written);
}

void add_family_name(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->family->written);
    if (person->second_family) {
        buffer_add_text(out, " ");
        buffer_add_text(out, person->second_family->written);
    }
}

void add_sex(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->is_woman ? "female" : "male");
}

void add_age(Buffer *out, const Person *person)
{
    Date birth = person_birth(person), today = person->population->today;
    bool is_yet_to_come = today.month * 32 + today.day < birth.month * 32 + birth.day;
    add_digits(out, today.year - birth.year - is_yet_to_come, 1);
}

void add_street(Buffer *out, const Person *person)
{
    add_layout(out, person, person->locale->facts->street_layout);
}

void add_city(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->city->name);
}

void add_region(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->city->region);
}

void add_postcode(Buffer *out, const Person *person)
{
    add_pattern(out, person->city->postcode, random_at(person->seed, DRAW_POSTCODE));
}

void add_address(Buffer *out, const Person *person)
{
    add_layout(out, person, person->locale->facts->address_layout);
}

void add_country(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->locale->facts->country_name);
}

void add_country_code(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->locale->facts->name + 3);
}

void add_locale(Buffer *out, const Person *person)
{
    buffer_add_text(out, person->locale->facts->name);
}

void add_phone(Buffer *out, const Person *person)
{
    add_pattern(out, person->city->phone, person->phone_line);
}

// The number at its end is this row's alone.
void add_user_name(Buffer *out, const Person *person)
{
    uint64_t style = random_at(person->seed, DRAW_USER_NAME) % 4;
    if (style == 0)
        buffer_add(out, person->given->plain, 1);
    else
        buffer_add_text(out, person->given->plain);
    buffer_add_text(out, style == 0 ? "" : style == 1 ? "_" : ".");
    buffer_add_text(out, person->family->plain);
    uint64_t thousands = person->row / 1000;
    add_digits(out, thousands * 1000 + person_number(person, SERIES_USER, 1000), 1);
}

void add_email(Buffer *out, const Person *person)
{
    static const char *const domains[] = {"@example.com", "@example.org", "@example.net"};
    add_user_name(out, person);
    buffer_add_text(out, domains[random_at(person->seed, DRAW_DOMAIN) % COUNT(domains)]);
}

void add_company(Buffer *out, const Locale *locale, uint64_t seed)
{
    const char *layout = *PICK(locale->companies, seed);
    // An F that starts a word, as in "Fils", is only a letter.
    for (size_t at = 0; layout[at]; at++)
        if (layout[at] == 'F' && (layout[at + 1] < 'a' || layout[at + 1] > 'z'))
            buffer_add_text(out, PICK(locale->families, random_at(seed, at))->written);
        else
            buffer_add(out, layout + at, 1);
}
