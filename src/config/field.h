// One table of fields drives flags, YAML keys, validation and help.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

typedef enum {
    FIELD_SWITCH,      // bool
    FIELD_TEXT,        // char *
    FIELD_LIST,        // Strings; each use adds one
    FIELD_CHOICE,      // int: the place in `choices`, from 1
    FIELD_SIZE,        // int64_t, in bytes
    FIELD_DURATION,    // int64_t, in nanoseconds
    FIELD_COUNT,       // int64_t
    FIELD_THOUSANDTHS, // int64_t
} FieldKind;

// Vets a text value, and may replace it with its settled form.
typedef bool FieldCheck(char **value, Error *error);

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best
typedef struct {
    const char *name; // NULL ends a table
    FieldKind kind;
    size_t offset;
    const char *placeholder; // for choices, the choices: "a|b|c"
    const char *help;
    FieldCheck *check;
    int64_t least, most; // bounds of a number; a `most` of 0 means none
    bool takes_pairs;    // in YAML, this list may be a mapping: `A: b` reads as "A=b"
} Field;

enum {
    FIELD_LONGEST_LIST = 1024
};

// Letter case, and "_" for "-", do not matter.
const Field *field_find(const Field *table, const char *name);
void field_names(const Field *table, Strings *names);
bool field_set(const Field *field, void *target, const char *text, Error *error);
// The place of `text` in "a|b|c", from 1; 0 and an error if it is not there.
int choice_find(const char *choices, const char *text, Error *error);
char *choice_name(const char *choices, int place);
void fields_print_help(const Field *table, FILE *out);
void fields_free(const Field *table, void *target);
