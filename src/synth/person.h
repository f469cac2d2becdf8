// The made-up person of one row. Each trait is written when it is asked for, and all agree.
#pragma once

#include "synth/draw.h"
#include "synth/locale.h"

#define USUAL_TODAY ((Date){2026, 1, 1})
enum {
    USUAL_LEAST_AGE = 18,
    USUAL_MOST_AGE = 80,
};

typedef struct {
    uint64_t seed;
    Date today;
    int64_t earliest_birth, latest_birth; // in days
} Population;

typedef struct {
    const Population *population;
    const Locale *locale;
    uint64_t row, seed;
    bool is_woman;
    const Name *given, *family, *second_family; // the last may be NULL
    const City *city;
    uint64_t phone_line;
} Person;

typedef enum {
    SERIES_PHONE,
    SERIES_USER,
    SERIES_CARD,
    SERIES_IBAN,
    SERIES_SSN,
    SERIES_ID,
    SERIES_IPV4,
    SERIES_IPV6,
} Series;

Population population_of(uint64_t seed, Date today, int least_age, int most_age);
Person person_at(const Population *population, const Locale *locale, uint64_t row);
Date person_birth(const Person *person);
// As draw_distinct does, apart for each series.
uint64_t person_number(const Person *person, Series series, uint64_t size);

typedef void Trait(Buffer *out, const Person *person);
Trait add_full_name, add_given_name, add_family_name, add_sex, add_age, add_street, add_city,
    add_region, add_postcode, add_address, add_country, add_country_code, add_locale, add_phone;
// These two differ in every row.
Trait add_user_name, add_email;

// Each of the following differs in as many rows as its limit says.
Trait add_card, add_iban, add_ssn, add_national_id, add_ipv4, add_ipv6;
#define CARD_COUNT UINT64_C(4000000000)
#define IBAN_COUNT UINT64_C(100000000)
#define SSN_COUNT (UINT64_C(100) * 49 * 9999)
#define IPV4_COUNT (UINT64_C(3) * 254)
uint64_t national_id_count(Country country);
// Of `length` digits, from 12 to 19.
void add_card_of_length(Buffer *out, const Person *person, size_t length);

// A name for a firm, from the locale's family names.
void add_company(Buffer *out, const Locale *locale, uint64_t seed);
