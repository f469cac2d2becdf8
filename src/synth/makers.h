// The column types that are not traits of a person.
#pragma once

#include "synth/recipe.h"

// For a maker whose values are all of its type's kind.
#define UNCHANGED_KIND DatumKind *kind __attribute__((unused))

typedef bool Preparer(Recipe *recipe, Error *error);
typedef void Maker(Buffer *out, const Recipe *recipe, const Person *person, DatumKind *kind);

Preparer prepare_sequence, prepare_integer, prepare_number, prepare_boolean, prepare_date,
    prepare_datetime, prepare_age, prepare_birth, prepare_text, prepare_choice, prepare_constant,
    prepare_pattern, prepare_template;
Maker make_sequence, make_number, make_boolean, make_date, make_datetime, make_date_of_birth,
    make_text, make_choice, make_pattern, make_uuid, make_company, make_url;

// Below `size`; with `unique`, another in each row.
uint64_t recipe_draw(const Recipe *recipe, const Person *person, uint64_t size);
// Leaves `value` alone if `text` is NULL.
bool read_real(const char *key, const char *text, double least, double most, double *value,
               Error *error);
bool read_whole(const char *key, const char *text, double least, double most, int64_t *value,
                Error *error);
bool read_iso_date(const char *text, Date *date, Error *error);
// Checks `least` and `most`, and counts the values between them.
bool settle_range(Recipe *recipe, Error *error);
