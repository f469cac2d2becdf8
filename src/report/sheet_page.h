// The parts of a sheet's page.
#pragma once

#include <jansson.h>

#include "report/sheet_parts.h"

// Ids are numbers, so that no outside text reaches an attribute that a browser acts on.
typedef struct {
    FILE *out;
    json_t *numbers; // by anchor, from 1
    LIST(const SheetRow *) targets;
    bool marks_code; // text in backquotes
} SheetPage;

extern const char *const tone_classes[];

// 0 if there is no such anchor.
size_t page_anchor_number(const SheetPage *page, const char *anchor);
// An attribute, if the row is a target.
void page_put_id(const SheetPage *page, const SheetRow *row);
void page_put_cell(const SheetPage *page, const SheetCell *cell);
void page_put_table(const SheetPage *page, const Block *table);
