// Fills in a suite's templates. Each draw depends on the seed and its own name alone, so a value
// stays the same when the text around it changes.
#pragma once

#include "suite/blueprint.h"
#include "suite/case.h"

typedef struct {
    uint64_t seed;
    const Blueprint *blueprint;
    LIST(const Layer *) layers; // a later one wins
    const Variant *variant;     // or NULL
    NamedList supplied;         // the user's own texts, which are no templates
    size_t steps;
} Scope;

// NULL on an error.
char *template_expand(Scope *scope, const char *text, Error *error);
