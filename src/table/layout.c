#include "table/layout.h"

#include <string.h>

#include "base/text.h"
#include "table/cells.h"

enum {
    SAMPLED_ROWS = 50
};

typedef struct {
    const char *start;
    size_t count, filled, extent;
    bool has_known_name;
    bool is_prose; // a space follows its first delimiter
    bool precedes_blank;
} Shape;

typedef struct {
    Shape rows[SAMPLED_ROWS]; // none is blank
    size_t count;
} Sample;

typedef struct {
    Layout layout;
    bool has_known_name;
    size_t agreeing; // rows as wide as the header
    size_t width;
} Guess;

static Shape shape_of(const Cells *cells, const char *start, const char *known_columns)
{
    Shape shape = {start, cells->count, cells->filled, cells->extent};
    shape.is_prose = *cells_at(cells, 1) == ' ';
    for (size_t i = 0; i < cells->extent; i++)
        shape.has_known_name |= is_column_named(cells_at(cells, i), known_columns);
    return shape;
}

static void take_sample(Sample *sample, const char *text, const char *known_columns, char delimiter)
{
    AUTO_CELLS Cells *cells = cells_new();
    while (*text && sample->count < SAMPLED_ROWS) {
        const char *next = cells_split(cells, text, delimiter);
        // A row that cannot be split still tells the delimiter, and is refused when it is read.
        if (cells->filled || !next)
            sample->rows[sample->count++] = shape_of(cells, text, known_columns);
        else if (sample->count)
            sample->rows[sample->count - 1].precedes_blank = true;
        if (!next)
            break;
        text = next;
    }
}

static size_t count_agreeing(const Sample *sample, const Shape *header)
{
    size_t count = 0;
    for (const Shape *row = header; row < sample->rows + sample->count; row++)
        count += row->count == header->count;
    return count;
}

// A title may itself be a known name, so one that stands alone gives way to a fuller row.
static const Shape *header_by_name(const Sample *sample)
{
    const Shape *alone = NULL;
    for (const Shape *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (row->has_known_name && row->filled > 1 && !(alone && row->is_prose))
            return row;
        if (!alone && row->has_known_name)
            alone = row;
    }
    return alone;
}

static size_t usual_extent(const Sample *sample)
{
    size_t votes[MOST_COLUMNS + 2] = {0};
    size_t usual = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (++votes[sample->rows[i].extent] >= votes[usual])
            usual = sample->rows[i].extent;
    return usual;
}

// Rows are passed over as titles only if what follows them is plainly a table.
static const Shape *header_by_shape(const Sample *sample)
{
    size_t usual = usual_extent(sample);
    const Shape *last = &sample->rows[sample->count - 1];
    const Shape *row = sample->rows;
    while (row < last && row->extent < usual &&
           (row->filled == 1 || row->extent * 2 <= usual || row->precedes_blank || row->is_prose))
        row++;
    bool is_table = row < last && count_agreeing(sample, row) * 4 >= (size_t)(last - row + 1) * 3;
    bool is_set_apart =
        row > sample->rows && (row[-1].precedes_blank || starts_with(row[-1].start, "```"));
    return is_table && (is_set_apart || !row->is_prose) ? row : sample->rows;
}

static Guess guess_with(const char *text, const char *known_columns, char delimiter)
{
    Sample sample = {0};
    take_sample(&sample, text, known_columns, delimiter);
    if (!sample.count)
        return (Guess){{delimiter, text}, .agreeing = SAMPLED_ROWS, .width = 2};
    const Shape *header = header_by_name(&sample);
    if (!header)
        header = header_by_shape(&sample);
    return (Guess){{delimiter, header->start},
                   header->has_known_name,
                   header->count > 1 ? count_agreeing(&sample, header) : 0,
                   header->count};
}

static bool is_better(const Guess *guess, const Guess *best)
{
    if (guess->has_known_name != best->has_known_name)
        return guess->has_known_name;
    if (guess->agreeing != best->agreeing)
        return guess->agreeing > best->agreeing;
    return guess->width > best->width;
}

// Excel's "sep=;", which it may have quoted or padded when it saved the file again.
static char declared_delimiter(const char *text)
{
    text += *text == '"';
    if (strncasecmp(text, "sep=", 4) != 0 || !text[4] || !strchr(",;\t|:^~", text[4]))
        return '\0';
    return text[4];
}

Layout layout_find(const char *text, const char *known_columns, char likely)
{
    char declared = declared_delimiter(text);
    if (declared)
        return guess_with(text + strcspn(text, "\n"), known_columns, declared).layout;
    Guess best = guess_with(text, known_columns, likely);
    for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
        Guess guess = guess_with(text, known_columns, *delimiter);
        if (is_better(&guess, &best))
            best = guess;
    }
    if (best.width <= 1)
        best.layout.delimiter = ONE_COLUMN;
    return best.layout;
}
