// Fresh identifiers, for the rows of a table that is made after another.
#pragma once

#include <stdint.h>

#include "pii/pii.h"

// One seed and one row give one made-up person, whatever the column. Of `example`, which may be
// NULL, only the format counts. PII_TYPE_COUNT gives any text of the example's shape.
char *make_identifier(PiiType type, const char *column_name, const char *example, uint64_t seed,
                      size_t row);
