// Finds personal data and credentials in one text, by pattern, checksum, context and column.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define PII_TYPES                                                                                  \
    "email|phone|card|iban|ssn|national_id|ip|date_of_birth|person|address|secret|"                \
    "location|organisation"
typedef enum {
    PII_EMAIL,
    PII_PHONE,
    PII_CARD,
    PII_IBAN,
    PII_SSN,
    PII_NATIONAL_ID,
    PII_IP,
    PII_DATE_OF_BIRTH,
    PII_PERSON,
    PII_ADDRESS,
    PII_SECRET,
    PII_LOCATION,
    PII_ORGANISATION,
    PII_TYPE_COUNT, // as a hint: none
} PiiType;

enum {
    // Most mentions of a place or a company say nothing about a person, so those must be asked for.
    PII_DEFAULT_TYPES = (1 << PII_LOCATION) - 1,
};

typedef struct {
    PiiType type;
    const char *detail; // static, as in "visa" or "uk nino"; never a part of the text
    const char *by;     // static: "pattern", "checksum", "context" or "column"
    size_t start, end;  // in bytes
} PiiSpan;
typedef LIST(PiiSpan) PiiSpans;

// Of a cell that is a finding only for its column's sake, and has no form to keep.
#define DETAIL_WHOLE_CELL "whole cell"

// Which of a column's cells are findings as a whole.
typedef enum {
    CELLS_THAT_FIT, // have the form of the type
    CELLS_PRESENT,  // all but the missing, and flags such as 0 and 1
    CELLS_OF_PARTS, // all but the missing, however short
    CELLS_WITH_DIGITS,
    CELLS_LIKE_FULL_NAMES,
    CELLS_LIKE_NAMES,
} PiiCells;

typedef struct {
    PiiType type;
    PiiCells cells;
} PiiColumn;

typedef struct PiiFinder PiiFinder;

// `types` has bit 1 << type for each to look for.
PiiFinder *pii_finder_create(unsigned types);
void pii_finder_free(PiiFinder *finder);
bool pii_finder_wants(const PiiFinder *finder, PiiType type);
// What a column of that name is likely to hold.
PiiType pii_column_hint(const char *name);
// Replaces what `found` held with spans in order, none of which overlap. The text is valid UTF-8,
// and ended by a NUL.
void pii_find(PiiFinder *finder, PiiType hint, const char *text, size_t length, PiiSpans *found);
// These two are for a caller that must miss little: they know more names, and take odd cells too.
PiiColumn pii_column_named(const char *name);
void pii_find_in_cell(PiiFinder *finder, PiiColumn column, const char *text, size_t length,
                      PiiSpans *found);
const char *pii_type_name(PiiType type);
