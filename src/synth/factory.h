// Makes a schema's rows. Each depends on the seed and its number alone.
#pragma once

#include "synth/schema.h"

typedef struct {
    Schema *schema;
    Population population;
    LIST(const Locale *) locales;
    Buffer *cells;
    Datum *data;            // the row last made
    const Recipe *scarcest; // the unique column that runs out first, or NULL
} Factory;

#define AUTO_FACTORY __attribute__((cleanup(factory_free)))

bool factory_open(Factory *factory, Schema *schema, Error *error);
// Whether the unique columns have values for so many rows.
bool factory_can_make(const Factory *factory, uint64_t rows, Error *error);
bool factory_make_row(Factory *factory, uint64_t row, Error *error);
void factory_free(Factory *factory);
