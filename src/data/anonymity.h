// k-anonymity: how many rows share each row's quasi-identifiers. Memory grows with the classes.
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "report/sheet.h"

typedef struct Anonymity Anonymity;

Anonymity *anonymity_create(void);
void anonymity_free(Anonymity *classes);
// Adds a value to the present row. The order of a row's values does not matter.
void anonymity_add_value(Anonymity *classes, const char *column, const char *text);
void anonymity_end_row(Anonymity *classes);
json_t *anonymity_summary(const Anonymity *classes);
void anonymity_present(const json_t *summary, Sheet *sheet);
