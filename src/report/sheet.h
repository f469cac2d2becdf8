// A result laid out once, for a terminal and for a page. All text stays text.
#pragma once

#include <stdio.h>

#include "base/memory.h"

// Drawn at the end of a row, on the page alone. One table's bars share a scale. NAN is not drawn.
typedef struct {
    double value;
    double second;    // a bar to compare it with
    double low, high; // an interval
    double limit;
} Bar;
#define PLAIN_BAR(value) ((Bar){value, NAN, NAN, NAN, NAN})

typedef enum {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_UNSURE,
    TONE_BAD,
} Tone;

typedef struct Sheet Sheet;

Sheet *sheet_create(void);
void sheet_free(Sheet *sheet);
// The last line on a terminal, and the page's title.
void sheet_conclude(Sheet *sheet, Tone tone, const char *pattern, ...)
    __attribute__((format(printf, 3, 4)));
// What follows, up to the next heading, is left off a terminal if it is a detail.
void sheet_heading(Sheet *sheet, const char *text, bool is_detail);
void sheet_note(Sheet *sheet, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
// `columns` is as in "name|>count", where ">" aligns to the right. `legend` says what the bars are,
// as in "reference|current", or is NULL.
void sheet_table(Sheet *sheet, const char *columns, const char *legend);
void sheet_row(Sheet *sheet, Tone tone);
void sheet_cell(Sheet *sheet, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void sheet_bar(Sheet *sheet, Bar bar);

void sheet_print(const Sheet *sheet, bool in_colour, FILE *out);
// `seal` is a sentence on the record, or NULL.
void sheet_page(const Sheet *sheet, const char *command, const char *seal, bool is_verified,
                FILE *out);
