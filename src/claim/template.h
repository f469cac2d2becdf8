// Archetypes and standards, with the dimensions that each needs; and the kinds of stage.
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    const char *kind; // "archetype", "standard" or "stage"
    const char *name;
    const char *needs; // with blanks between
    const char *alias;
} Template;

// Only letters and digits count, in either case. With no `kind`, an archetype or a standard.
const Template *template_find(const char *kind, const char *name, Error *error);
// A claim's file to start from.
char *template_starter(const Template *template);
