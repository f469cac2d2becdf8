#include "table/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "table/cells.h"

enum {
    SAMPLED_ROWS = 50,
    LONGEST_USUAL_NAME = 40
};

typedef struct {
    const char *start;
    size_t count, filled, extent;
    bool has_known_name;
    bool is_prose; // a space follows its first delimiter
    bool has_sentence;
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
    for (size_t i = 0; i < cells->extent; i++) {
        shape.has_known_name |= is_column_named(cells_at(cells, i), known_columns);
        shape.has_sentence |= cells->lengths[i] > LONGEST_USUAL_NAME;
    }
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

// Two rows as full as this one come before it, so it is data that happens to spell a known name.
static bool is_within_table(const Sample *sample, const Shape *row)
{
    size_t alike = 0;
    for (const Shape *above = sample->rows; above < row; above++)
        alike += above->count == row->count && above->filled >= row->filled;
    return alike > 1;
}

// A title may itself be a known name, so one that stands alone gives way to a fuller row.
static const Shape *header_by_name(const Sample *sample)
{
    const Shape *alone = NULL;
    for (const Shape *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (row->has_known_name && row->filled > 1 && !(alone && row->is_prose))
            return is_within_table(sample, row) ? alone : row;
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

static Layout layout_at(const Sample *sample, const Shape *header, char delimiter)
{
    size_t titles = (size_t)(header - sample->rows), rows = sample->count - titles;
    size_t agreeing = count_agreeing(sample, header);
    bool is_narrow = header->count < (header->is_prose ? 4 : header->has_sentence ? 3 : 2);
    bool is_table = !is_narrow && agreeing > 1 && titles <= agreeing + 2;
    return (Layout){delimiter, header->start,
                    header->has_known_name || (is_table && agreeing * 3 >= rows * 2),
                    is_table && agreeing == rows && !header->has_sentence};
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
    return (Guess){layout_at(&sample, header, delimiter), header->has_known_name,
                   header->count > 1 ? count_agreeing(&sample, header) : 0, header->count};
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

Layout layout_with(const char *text, const char *known_columns, char delimiter)
{
    if (!declared_delimiter(text))
        return guess_with(text, known_columns, delimiter).layout;
    Layout layout = guess_with(text + strcspn(text, "\n"), known_columns, delimiter).layout;
    layout.is_likely = layout.is_certain = true;
    return layout;
}

Layout layout_find(const char *text, const char *known_columns, char likely)
{
    char declared = declared_delimiter(text);
    if (declared)
        return layout_with(text, known_columns, declared);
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

typedef enum {
    LOOKS_EMPTY,
    LOOKS_LIKE_WORDS,
    LOOKS_LIKE_NUMBER,
    LOOKS_LIKE_CODE, // a date, a phone number or the like
    LOOKS_LIKE_ADDRESS,
} Look;

static Look look_of(const char *cell)
{
    cell += strspn(cell, " ");
    if (!*cell || is_column_named(cell, "?|na|n/a|nan|null|none"))
        return LOOKS_EMPTY;
    const char *at = strchr(cell, '@');
    if (at && at > cell && strchr(at, '.') && !strchr(cell, ' '))
        return LOOKS_LIKE_ADDRESS;
    size_t digits = 0;
    for (const char *letter = cell; *letter; letter++)
        digits += isdigit((unsigned char)*letter) != 0;
    char *end;
    (void)strtod(cell, &end);
    if (digits && !end[strspn(end, " ")])
        return LOOKS_LIKE_NUMBER;
    return digits > 4 && digits * 2 >= strlen(cell) ? LOOKS_LIKE_CODE : LOOKS_LIKE_WORDS;
}

// Columns are often named for a year, or numbered from 0.
static bool has_numbered_names(const Cells *row)
{
    size_t years = 0, places = 0, numbers = 0;
    for (size_t i = 0; i < row->extent; i++) {
        char *end;
        long number = strtol(cells_at(row, i), &end, 10);
        bool is_whole = end > cells_at(row, i) && !*end;
        numbers += look_of(cells_at(row, i)) > LOOKS_LIKE_WORDS;
        years += is_whole && number >= 1900 && number <= 2100;
        places += is_whole && number == (long)i;
    }
    return years == numbers || (places > 2 && places == row->extent);
}

bool layout_lacks_header(const Layout *layout, const char *known_columns)
{
    AUTO_CELLS Cells *first = cells_new();
    AUTO_CELLS Cells *second = cells_new();
    const char *next = cells_split(first, layout->header, layout->delimiter);
    if (!next || has_numbered_names(first))
        return false;
    bool is_alone =
        !cells_split(second, next + strspn(next, "\n"), layout->delimiter) || !second->filled;
    size_t values = 0, names = 0;
    for (size_t i = 0; i < first->extent; i++) {
        Look above = look_of(cells_at(first, i));
        Look below = is_alone ? above : look_of(cells_at(second, i));
        values += above > LOOKS_LIKE_WORDS && above == below;
        names += above == LOOKS_LIKE_WORDS &&
                 (below > LOOKS_LIKE_WORDS || is_column_named(cells_at(first, i), known_columns));
    }
    return values > names * 2;
}
