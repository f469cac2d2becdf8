// Streams CSV and TSV.
#include <string.h>

#include "base/text.h"
#include "table/delimited.h"
#include "table/flow.h"

typedef struct {
    Flow *flow;
    Cells *cells;
    size_t columns[MOST_COLUMNS];
    size_t width;
    size_t header_line; // 0 if there is none
} Table;

static void add_cell(Table *table, size_t index, size_t column, DatumPart part)
{
    const Cells *cells = table->cells;
    *flow_add(table->flow) =
        (Datum){part == PART_TITLE ? "(title)" : table->flow->names.items[column],
                column,
                cells_at(cells, index),
                cells->lengths[index],
                DATUM_TEXT,
                part,
                cells->is_quoted[index] ? SPELT_AS_QUOTED_CELL : SPELT_AS_CELL,
                cells->spelt[index]};
}

// Without a header, a short first row could pass for a title, so one that is wide enough ends them.
static bool read_titles(Table *table, const char *end, size_t width)
{
    Flow *flow = table->flow;
    Source *source = &flow->reading.source;
    Cells *cells = table->cells;
    for (const char *text = buffer_text(&source->text) + source->at, *next; text < end;
         text = next) {
        flow->reading.line = source->line;
        if (!(next = cells_split(cells, text, flow->delimiter)))
            return fail(flow->reading.error, "%s", cells->problem);
        if (cells->count == width && cells->filled > 1)
            return true;
        for (size_t i = 0; i < cells->extent; i++)
            add_cell(table, i, MOST_NAMES, PART_TITLE);
        source_move_to(source, next);
        if (!flow_deliver(flow, 0))
            return false;
    }
    return true;
}

static void take_names(Table *table, const Strings *names)
{
    EACH (name, names) {
        AUTO_FREE char *unnamed = format("(column %zu)", table->width + 1);
        table->columns[table->width++] = flow_column(table->flow, **name ? *name : unnamed);
    }
}

static bool read_header(Table *table, bool allows_repeats)
{
    Flow *flow = table->flow;
    AUTO_STRINGS Strings names = {0};
    if (!delimited_next_row(&flow->reading, table->cells, flow->delimiter) ||
        !delimited_read_names(&flow->reading, table->cells, allows_repeats, &names))
        return false;
    table->header_line = flow->reading.line;
    take_names(table, &names);
    for (size_t i = 0; i < table->width; i++)
        add_cell(table, i, table->columns[i], PART_HEADER);
    return flow_deliver(flow, 0);
}

static bool read_given_names(const char *given, Strings *names, Error *error)
{
    AUTO_STRINGS Strings parts = strings_split(given, ",");
    EACH (part, &parts) {
        const char *name = trim(*part);
        if (strings_has(names, name))
            return fail(error, "--columns names '%.100s' twice; rename one", name);
        strings_add(names, name);
    }
    return (names->count && names->count <= MOST_COLUMNS) ||
           fail(error, "--columns takes from 1 to 1,024 names, as in A,B,C");
}

static bool spells_names(const Cells *cells, const Strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!is_column_named(cells_at(cells, i), names->items[i]))
            return false;
    return cells->extent == names->count;
}

static bool read_top(Table *table, const Layout *layout)
{
    Flow *flow = table->flow;
    Cells *cells = table->cells;
    AUTO_STRINGS Strings names = {0};
    if (flow->options->columns &&
        !read_given_names(flow->options->columns, &names, flow->reading.error))
        return false;
    bool is_split = cells_split(cells, layout->header, flow->delimiter) != NULL;
    cells->is_spaced = *cells_at(cells, 1) == ' ';
    if (is_split && !names.count &&
        layout_lacks_header(layout, flow->reading.hints.known_columns)) {
        flow->row.lacks_header = true;
        while (names.count < cells->count)
            strings_take(&names, format("%zu", names.count + 1));
    }
    if (!names.count || (!flow->row.lacks_header && spells_names(cells, &names)))
        return read_titles(table, layout->header, 0) &&
               read_header(table, flow->options->wants_margins);
    take_names(table, &names);
    return read_titles(table, layout->header, names.count);
}

static bool refuse_ragged_row(const Table *table)
{
    Flow *flow = table->flow;
    bool is_short = table->cells->count < table->width;
    size_t count = is_short ? table->cells->count : table->cells->extent;
    if (table->header_line && !is_short)
        return delimited_refuse_wide_row(&flow->reading, count, table->header_line, table->width,
                                         flow->delimiter);
    error_set(flow->reading.error, "the row has %zu cell%s, but ", count, plural(count));
    if (table->header_line)
        error_append(flow->reading.error, "the header on line %zu names", table->header_line);
    else
        error_append(flow->reading.error, "%s",
                     flow->options->columns ? "--columns names" : "the first row has");
    return fail_with_remedy(
        flow->reading.error,
        " %zu; give every row all its cells, or use --format text if this is no table",
        table->width);
}

bool flow_delimited(Flow *flow, Layout layout)
{
    AUTO_CELLS Cells *cells = cells_new();
    Table table = {flow, cells};
    if (!read_top(&table, &layout))
        return false;
    while (delimited_next_row(&flow->reading, cells, flow->delimiter)) {
        if (!cells->filled)
            return true;
        if (cells->count < table.width || cells->extent > table.width)
            return refuse_ragged_row(&table);
        for (size_t i = 0; i < table.width; i++)
            add_cell(&table, i, table.columns[i], PART_VALUE);
        if (!flow_deliver(flow, ++flow->reading.rows))
            return false;
    }
    return false;
}
