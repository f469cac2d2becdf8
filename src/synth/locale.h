// What people, places and numbers look like in one country.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

typedef enum {
    COUNTRY_US,
    COUNTRY_GB,
    COUNTRY_DE,
    COUNTRY_FR,
    COUNTRY_ES,
    COUNTRY_BR,
    COUNTRY_JP,
    COUNTRY_COUNT,
} Country;

typedef struct {
    const char *name, *region;
    const char *postcode, *phone; // patterns; a locale's phones differ, and are of one size
    char tax_region;
} City;

typedef struct {
    char *written;
    char *plain; // in small ASCII letters
} Name;
typedef LIST(Name) Names;

// Lists are written "a|b|c". A name that is not in Latin letters is followed by ":" and those.
typedef struct {
    const char *name, *country_name, *calling_code;
    const char *women, *men, *families, *streets, *companies, *words;
    // Layouts, where G is the given name, F the family name, S the street, N the house number,
    // L the street with its number, C the city, R the region and P the postcode.
    const char *name_layout, *street_layout, *address_layout;
    const char *space, *full_stop;
    bool has_two_family_names;
    const City *cities;
    size_t city_count;
} LocaleFacts;

typedef struct {
    Country country;
    const LocaleFacts *facts;
    Names women, men, families;
    Strings streets, companies, words;
    uint64_t phones;
} Locale;

extern const LocaleFacts *const locale_facts[COUNTRY_COUNT];

// It lasts as long as the program.
const Locale *locale_of(Country country);
// By "de_DE", "de-de" or "de".
const Locale *locale_find(const char *name, Error *error);
