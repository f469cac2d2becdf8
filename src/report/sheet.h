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

// A step of a heat map. The page shows it by a meter and a word, as well as by colour.
typedef enum {
    HEAT_NONE,
    HEAT_LOW,
    HEAT_MIDDLE,
    HEAT_HIGH,
} Heat;

typedef struct Sheet Sheet;

#define SHEET_PATTERN(place) __attribute__((format(printf, place, (place) + 1)))

Sheet *sheet_create(void);
void sheet_free(Sheet *sheet);

// The last line on a terminal, and the page's title.
void sheet_conclude(Sheet *sheet, Tone tone, const char *pattern, ...) SHEET_PATTERN(3);
// Opens the page with one large word in the conclusion's tone, and gives it a list of contents.
// `kind` stands above it; `subject` is what the word is said of, or "".
void sheet_verdict(Sheet *sheet, const char *kind, const char *word, const char *subject);
// A few words under the verdict, on the page alone.
void sheet_badge(Sheet *sheet, Tone tone, const char *pattern, ...) SHEET_PATTERN(3);

// What follows, up to the next heading, is left off a terminal if it is a detail.
void sheet_heading(Sheet *sheet, const char *text, bool is_detail);
// What follows, up to the next heading, is for a terminal alone.
void sheet_terminal_only(Sheet *sheet);
void sheet_subheading(Sheet *sheet, const char *pattern, ...) SHEET_PATTERN(2);
void sheet_note(Sheet *sheet, const char *pattern, ...) SHEET_PATTERN(2);
// A note that stands out.
void sheet_callout(Sheet *sheet, Tone tone, const char *pattern, ...) SHEET_PATTERN(3);
// Its lines are kept, in a fixed-width face.
void sheet_verbatim(Sheet *sheet, const char *text);
// Items that follow one another make a list.
void sheet_item(Sheet *sheet, Tone tone, const char *pattern, ...) SHEET_PATTERN(3);
// Tiles that follow one another make a heat map. A terminal lists them.
void sheet_tile(Sheet *sheet, Heat heat, const char *name, const char *word);

// `columns` is as in "name|>count|~why". ">" aligns to the right. "~" marks prose, which wraps on a
// terminal, and makes the table's rows stack on a narrow page. `legend` says what the bars are, as
// in "reference|current", or is NULL.
void sheet_table(Sheet *sheet, const char *columns, const char *legend);
// One more column, whose name may hold anything.
void sheet_column(Sheet *sheet, const char *name);
void sheet_row(Sheet *sheet, Tone tone);
void sheet_cell(Sheet *sheet, const char *pattern, ...) SHEET_PATTERN(2);
// A cell of a word or two, such as a status, which carries the tone in place of its row.
void sheet_chip(Sheet *sheet, Tone tone, const char *word);
void sheet_heat(Sheet *sheet, Heat heat, const char *word);
void sheet_bar(Sheet *sheet, Bar bar);

// One of a list inside the latest cell.
void sheet_point(Sheet *sheet, const char *text);
// These add to the latest cell, point, tile, item or note. A tag is shown everywhere.
void sheet_tag(Sheet *sheet, const char *word);
// A further, smaller line, on the page alone.
void sheet_aside(Sheet *sheet, const char *pattern, ...) SHEET_PATTERN(2);
// A link after the text, on the page alone; with no `text`, the text itself is the link. A link to
// an anchor that the page lacks is plain text.
void sheet_link(Sheet *sheet, const char *anchor, const char *text);
// Names the latest row, item or heading, for links. Any text will do; the first of a name counts.
void sheet_anchor(Sheet *sheet, const char *name);

void sheet_print(const Sheet *sheet, bool in_colour, FILE *out);
// `seal` is a sentence on the record, or NULL.
void sheet_page(const Sheet *sheet, const char *command, const char *seal, bool is_verified,
                FILE *out);
