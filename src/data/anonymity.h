// k-anonymity: how many rows share each row's quasi-identifiers. Memory grows with the classes.
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "report/sheet.h"

typedef struct Classes Classes;

Classes *classes_create(void);
void classes_free(Classes *classes);
// Adds a value to the present row. The order of a row's values does not matter.
void classes_add_value(Classes *classes, const char *column, const char *text);
void classes_end_row(Classes *classes);
json_t *classes_summary(const Classes *classes);
void classes_present(const json_t *summary, Sheet *sheet);
