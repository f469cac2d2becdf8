#include "table/cells.h"

#include <stdlib.h>
#include <string.h>

Cells *cells_new(void)
{
    Cells *cells = allocate(sizeof *cells);
    cells->text = buffer_with_maximum(8 * LONGEST_ROW);
    return cells;
}

void cells_free(Cells **cells)
{
    buffer_free(&(*cells)->text);
    free(*cells);
}

const char *cells_at(const Cells *cells, size_t index)
{
    return index < cells->count ? cells->text.data + cells->starts[index] : "";
}

// Past the closing quote, or NULL.
static const char *add_quoted(Buffer *out, const char *text)
{
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 2) {
        bool is_doubled = quote[1] == '"';
        buffer_add(out, text, (size_t)(quote - text) + is_doubled);
        if (!is_doubled)
            return quote + 1;
    }
    return NULL;
}

static const char *past_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

static const char *add_plain(Cells *cells, const char *text, char delimiter)
{
    size_t length = strcspn(text, (char[]){delimiter, '\n', '\0'});
    buffer_add(&cells->text, text, length);
    cells->spelt[cells->count] = text;
    cells->is_quoted[cells->count] = false;
    return text + length;
}

static const char *add_cell(Cells *cells, const char *text, char delimiter)
{
    const char *quote = past_spaces(text);
    if (*quote != '"')
        return add_plain(cells, text, delimiter);
    cells->spelt[cells->count] = quote + 1;
    cells->is_quoted[cells->count] = true;
    size_t start = cells->text.length;
    const char *end = add_quoted(&cells->text, quote + 1);
    const char *next = end ? past_spaces(end) : NULL;
    if (next && (!*next || *next == delimiter || *next == '\n'))
        return next;
    bool closes_on_line = end && !memchr(text, '\n', (size_t)(end - text));
    // Programs that write tabs or bare lines often do not quote at all.
    if (closes_on_line && (delimiter == '\t' || delimiter == ONE_COLUMN)) {
        cells->text.length = start;
        return add_plain(cells, text, delimiter);
    }
    cells->problem = closes_on_line
                         ? "text follows a closing quote; write a quote inside a cell as \"\""
                         : "a quote in this row is not closed within 1 MiB; close it, and write "
                           "a quote inside a cell as \"\"";
    return NULL;
}

static void note_cell(Cells *cells, size_t start, size_t length)
{
    cells->lengths[cells->count] = length;
    const char *cell = cells->text.data + start;
    cells->starts[cells->count++] = start;
    if ((unsigned char)*cell > ' ' || cell[strspn(cell, " \t")]) {
        cells->filled++;
        cells->extent = cells->count;
    }
}

static void clear(Cells *cells)
{
    cells->text.length = cells->count = cells->filled = cells->extent = 0;
    cells->problem = NULL;
}

// Most rows are a line with no quote, which can be copied at once and cut where it lies.
static bool split_plain_line(Cells *cells, const char *text, size_t length, char delimiter)
{
    buffer_add(&cells->text, text, length);
    buffer_add(&cells->text, &delimiter, 1);
    char *copy = cells->text.data;
    for (size_t at = 0; at <= length; at++) {
        if (cells->count == MOST_COLUMNS)
            return false;
        size_t start = at +=
            cells->is_spaced && cells->count && text[at] == ' ' && delimiter != ' ';
        at = (size_t)((char *)rawmemchr(copy + at, delimiter) - copy);
        copy[at] = '\0';
        cells->spelt[cells->count] = text + start;
        cells->is_quoted[cells->count] = false;
        note_cell(cells, start, at - start);
    }
    return true;
}

static const char *split_any_row(Cells *cells, const char *text, char delimiter)
{
    clear(cells);
    for (const char *at = text;; at++) {
        size_t start = cells->text.length;
        at = add_cell(cells, at + (cells->is_spaced && cells->count && *at == ' '), delimiter);
        if (!at)
            return NULL;
        buffer_add(&cells->text, "", 1);
        note_cell(cells, start, cells->text.length - start - 1);
        if ((size_t)(at - text) > LONGEST_ROW)
            cells->problem = "the row is longer than 1 MiB; shorten it, or close its quotes";
        else if (cells->count > MOST_COLUMNS)
            cells->problem = "the row has more than 1,024 columns; drop those not needed";
        if (cells->problem)
            return NULL;
        if (!*at || *at == '\n')
            return at + (*at == '\n');
    }
}

const char *cells_split(Cells *cells, const char *text, char delimiter)
{
    size_t length = (size_t)(strchrnul(text, '\n') - text);
    clear(cells);
    if (length <= LONGEST_ROW && !memchr(text, '"', length) &&
        split_plain_line(cells, text, length, delimiter))
        return text + length + (text[length] == '\n');
    return split_any_row(cells, text, delimiter);
}
