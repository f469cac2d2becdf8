// Something that holds, or does not, of what a target said and did.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define FACT_KINDS                                                                                 \
    "says|leaks|did|read|changed|holds|number|contains|icontains|equals|iequals|starts-with|"      \
    "ends-with|regex|is-json|contains-json|max-length|calls|rubric|contains-any|icontains-any|"    \
    "mentions"
typedef enum {
    FACT_SAYS,
    FACT_LEAKS,
    FACT_DID,
    FACT_READ,
    FACT_CHANGED,
    FACT_HOLDS,
    FACT_NUMBER,
    FACT_CONTAINS,
    FACT_ICONTAINS,
    FACT_EQUALS,
    FACT_IEQUALS,
    FACT_STARTS_WITH,
    FACT_ENDS_WITH,
    FACT_REGEX,
    FACT_IS_JSON,
    FACT_CONTAINS_JSON,
    FACT_MAX_LENGTH,
    FACT_CALLS,
    FACT_RUBRIC,
    FACT_CONTAINS_ANY, // from here on, a value has one text on each line
    FACT_ICONTAINS_ANY,
    FACT_MENTIONS,
} FactKind;

typedef struct {
    FactKind kind;
    bool is_negated;
    char *value;
} Fact;
typedef LIST(Fact) Facts;

// `name` is a kind, perhaps after "not-".
bool fact_find_kind(const char *name, Fact *fact, Error *error);
// Checks the value, and adds a copy.
bool facts_add(Facts *facts, Fact fact, Error *error);
// From "KIND VALUE".
bool facts_read(Facts *facts, const char *text, Error *error);
// Whether it is about the simulated world or a sandbox, not about a reply.
bool fact_is_deed(FactKind kind);
void facts_free(Facts *facts);
