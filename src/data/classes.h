// A column's values as classes: spellings that mean the same are one.
#pragma once

#include "table/frame.h"

typedef struct {
    const Column *column;
    Strings keys;           // one for each class
    Strings names;          // as each was first spelt
    uint32_t *of_level;     // each level's class
    const char *respelling; // the first level that joined a class under another spelling, or NULL
    uint32_t respelt;       // that class
} Classes;

// Letter case and the way a number is written do not matter. For an outcome, the usual words for
// yes and no are also "1" and "0".
char *class_key(const char *text, bool is_outcome);
Classes classes_of(const Column *column, bool is_outcome);
// MISSING_LEVEL if the row has no value.
uint32_t class_in_row(const Classes *classes, size_t row);
void classes_free(Classes *classes);
