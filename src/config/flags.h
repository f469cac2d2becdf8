// Command-line flags, read by field tables.
#pragma once

#include "config/field.h"

typedef struct {
    const Field *fields;
    void *target; // NULL: the flags are known, but passed over
} FlagTable;

typedef struct {
    FlagTable tables[2];
    bool operand_ends_flags; // the operands are another program's command line
} FlagSyntax;

typedef struct {
    Strings operands;
    bool wants_help;
} Arguments;

// `words` ends with NULL.
bool flags_parse(const FlagSyntax *syntax, char **words, Arguments *arguments, Error *error);
