#include "data/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pii/lines.h"
#include "report/figures.h"
#include "table/rewrite.h"
#include "table/table.h"

enum {
    TITLE_SLOT = MOST_NAMES + 1,
    SLOTS,
    COLUMNS_SHOWN = 20,
};

// A key or a header that holds personal data, and what it and all within it are called instead.
typedef struct {
    char *name, *label;
} Alias;

struct Sweep {
    const SweepPlan *plan;
    PiiFinder *finder;
    PiiFinder *name_finder; // of every type, whatever was asked for
    PiiSpans spans;
    PiiLines lines;
    SweptColumn columns[SLOTS];
    Alias aliases[2]; // in a margin, and in a row
    bool was_met[ROLE_COUNT][FIELD_LONGEST_LIST];
    size_t rows;
    bool lacks_header;
};

bool is_within_column(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    if (strcmp(name, wanted) == 0 || is_column_named(name, wanted))
        return true;
    if (strlen(name) <= length || !strchr(".[", name[length]))
        return false;
    AUTO_FREE char *outer = format("%.*s", (int)length, name);
    return is_column_named(outer, wanted);
}

Strings sweep_split(const Strings *lists)
{
    Strings all = {0};
    EACH (list, lists) {
        AUTO_STRINGS Strings parts = strings_split(*list, ",");
        EACH (part, &parts)
            strings_add(&all, trim(*part));
    }
    return all;
}

static size_t count_named(const Sweep *sweep, Role role)
{
    return sweep->plan->named[role] ? sweep->plan->named[role]->count : 0;
}

static bool covers(const Alias *alias, const char *name)
{
    return alias->name && starts_with(name, alias->name) && strchr(".[", name[strlen(alias->name)]);
}

static void vet_name(Sweep *sweep, const Datum *datum, SweptColumn *column, Alias *alias)
{
    pii_find(sweep->name_finder, PII_TYPE_COUNT, datum->text, datum->length, &sweep->spans);
    if (!sweep->spans.count) {
        replace_text(&column->clean_key, copy_text(datum->text));
    } else if (!covers(alias, datum->name)) {
        int outer =
            ends_with(datum->name, datum->text) ? (int)(strlen(datum->name) - datum->length) : 0;
        replace_text(&alias->name, copy_text(datum->name));
        replace_text(&alias->label, datum->part == PART_KEY
                                        ? format("%.*s(key)", outer, datum->name)
                                        : format("(column %zu)", datum->column + 1));
    }
}

static void meet_column(Sweep *sweep, const char *name, SweptColumn *column, const Alias *alias)
{
    replace_text(&column->label, copy_text(covers(alias, name) ? alias->label : name));
    replace_text(&column->json_label, NULL);
    column->hint = pii_column_named(name);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        column->has_role[role] = role == ROLE_FIELD && !count_named(sweep, role);
        for (size_t i = 0; i < count_named(sweep, role); i++)
            if (is_within_column(name, sweep->plan->named[role]->items[i]))
                column->has_role[role] = sweep->was_met[role][i] = true;
    }
}

static void search(Sweep *sweep, const Datum *datum, const SweptColumn *column)
{
    if (datum->part != PART_VALUE)
        pii_find(sweep->finder, PII_TYPE_COUNT, datum->text, datum->length, &sweep->spans);
    else if (datum->spelling == SPELT_BARE)
        pii_find_in_line(sweep->finder, &sweep->lines, datum->text, datum->length, &sweep->spans);
    else if (datum->length)
        pii_find_in_cell(sweep->finder, column->hint, datum->text, datum->length, &sweep->spans);
}

static void take_datum(Sweep *sweep, const DataRow *row, const Datum *datum)
{
    SweptColumn *column = &sweep->columns[datum->part == PART_TITLE ? TITLE_SLOT : datum->column];
    Alias *alias = &sweep->aliases[row->number > 0];
    bool is_name = datum->part >= PART_HEADER;
    bool is_clean = is_name && column->clean_key && strcmp(column->clean_key, datum->text) == 0;
    if (is_name && !is_clean)
        vet_name(sweep, datum, column, alias);
    if (!column->label || datum->column == MOST_NAMES)
        meet_column(sweep, datum->name, column, alias);
    sweep->spans.count = 0;
    bool is_value = datum->part == PART_VALUE;
    if (!is_clean && datum->kind <= DATUM_NUMBER && column->has_role[ROLE_FIELD] &&
        !column->has_role[ROLE_KEEP] && !(is_value && column->has_role[ROLE_WHOLE]))
        search(sweep, datum, column);
    EACH (span, &sweep->spans)
        sweep_count(column, span->type, row);
    sweep->plan->visit(row, datum, column, &sweep->spans, sweep->plan->context);
}

void sweep_count(SweptColumn *column, size_t type, const DataRow *row)
{
    if (!column->counts[type]++)
        column->first_lines[type] = row->line;
}

static bool check_columns(const Sweep *sweep, Error *error)
{
    AUTO_STRINGS Strings labels = {0};
    for (size_t i = 0; i < MOST_NAMES && sweep->columns[i].label; i++)
        strings_add(&labels, sweep->columns[i].label);
    for (Role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < count_named(sweep, role); i++)
            if (!sweep->was_met[role][i])
                return table_lacks_column(sweep->plan->named[role]->items[i], &labels, error);
    return true;
}

static bool take_row(const DataRow *row, void *context, Error *error)
{
    Sweep *sweep = context;
    for (size_t i = 0; i < row->count; i++)
        take_datum(sweep, row, &row->data[i]);
    if (!row->number)
        return true;
    if (sweep->plan->end_row)
        sweep->plan->end_row(sweep->plan->context);
    sweep->rows = row->number;
    sweep->lacks_header = row->lacks_header;
    // Only JSON can bring a new column later.
    return row->number > 1 || !row->count || row->data->spelling >= SPELT_AS_JSON_STRING ||
           check_columns(sweep, error);
}

static bool read_types(const Strings *lists, unsigned *types, Error *error)
{
    AUTO_STRINGS Strings names = sweep_split(lists);
    *types = lists->count ? 0 : PII_DEFAULT_TYPES;
    EACH (name, &names) {
        int place = choice_find(PII_TYPES, *name, error);
        if (!place)
            return fail_within(error, "--types");
        *types |= 1U << (place - 1);
    }
    return *types || fail(error, "--types names no type; write as in email,phone");
}

static void add_to(json_t *object, const char *key, size_t count)
{
    json_object_set_new(
        object, key,
        json_integer(json_integer_value(json_object_get(object, key)) + (json_int_t)count));
}

// Columns that go by one label are counted together.
static void add_counts(json_t *result, json_t *entries, const SweptColumn *column,
                       const char *label)
{
    for (size_t type = 0; type <= TYPE_WHOLE; type++) {
        if (!column->counts[type])
            continue;
        const char *name = type == TYPE_WHOLE ? "whole" : pii_type_name((PiiType)type);
        AUTO_FREE char *key = format("%s %s", name, label);
        if (!json_object_get(entries, key)) {
            json_object_set_new(entries, key,
                                json_pack("{sssssisI}", "name", label, "type", name, "count", 0,
                                          "first_line", (json_int_t)column->first_lines[type]));
            json_array_append(json_object_get(result, "columns"), json_object_get(entries, key));
        }
        add_to(json_object_get(entries, key), "count", column->counts[type]);
        add_to(json_object_get(result, "types"), name, column->counts[type]);
        add_to(result, "count", column->counts[type]);
    }
}

static void write_result(const Sweep *sweep, const char *path, json_t *result)
{
    json_object_update_new(result, json_pack("{sosIsbsis{}s[]}", "file", json_text(path), "rows",
                                             (json_int_t)sweep->rows, "lacks_header",
                                             sweep->lacks_header, "count", 0, "types", "columns"));
    AUTO_JSON json_t *entries = json_object();
    for (size_t i = 0; i < SLOTS; i++)
        add_counts(result, entries, &sweep->columns[i],
                   i == MOST_NAMES ? "(other columns)" : sweep->columns[i].label);
}

static void sweep_free(Sweep *sweep)
{
    for (SweptColumn *column = sweep->columns; column < sweep->columns + SLOTS; column++) {
        free(column->label);
        free(column->json_label);
        free(column->clean_key);
    }
    for (size_t i = 0; i < COUNT(sweep->aliases); i++) {
        free(sweep->aliases[i].name);
        free(sweep->aliases[i].label);
    }
    pii_finder_free(sweep->finder);
    pii_finder_free(sweep->name_finder);
    free(sweep->spans.items);
    free(sweep);
}

// They help to tell the header, and a table of one column from lines of text.
static char *all_named(const SweepPlan *plan)
{
    AUTO_STRINGS Strings names = {0};
    for (Role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; plan->named[role] && i < plan->named[role]->count; i++) {
            const char *name = plan->named[role]->items[i];
            if (name[strspn(name, "0123456789")] && strcmp(name, "text") != 0)
                strings_add(&names, name);
        }
    return strings_join(&names, "|");
}

bool sweep_file(Work *work, const SweepPlan *plan, Error *error)
{
    unsigned types;
    if (!read_types(plan->types, &types, error))
        return false;
    const char *path = work->operands->items[0];
    AUTO_FREE char *known = all_named(plan);
    TableOptions options = work->table;
    options.wants_margins = true;
    options.known_columns = known;
    Sweep *sweep = allocate(sizeof *sweep);
    sweep->plan = plan;
    sweep->finder = pii_finder_create(types);
    sweep->name_finder = pii_finder_create(PII_DEFAULT_TYPES);
    work_note_input(work, path);
    bool ok = table_rewrite(path, &options, take_row, sweep, work->out, error) &&
              (check_columns(sweep, error) || fail_within(error, "%s", path));
    write_result(sweep, strcmp(path, "-") == 0 ? "stdin" : path, work->result);
    sweep_free(sweep);
    return ok;
}

static void present_columns(const json_t *columns, size_t from, size_t to, Sheet *sheet)
{
    sheet_table(sheet, "column|type|>count|>first on line", "count");
    for (size_t i = from; i < to && i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(column, "name"));
        sheet_cell(sheet, "%s", json_text_at(column, "type"));
        sheet_cell(sheet, "%s", figure_count(column, "count").text);
        sheet_cell(sheet, "%s", figure_count(column, "first_line").text);
        sheet_bar(sheet, PLAIN_BAR(figure_at(column, "count")));
    }
}

static void present_types(json_t *types, Sheet *sheet)
{
    sheet_heading(sheet, "By type", true);
    sheet_table(sheet, "type|>count", "count");
    const char *type;
    json_t *count;
    json_object_foreach (types, type, count) {
        sheet_row(sheet, TONE_PLAIN);
        sheet_cell(sheet, "%s", type);
        sheet_cell(sheet, "%s", figure_count(types, type).text);
        sheet_bar(sheet, PLAIN_BAR(figure_of(count)));
    }
}

void sweep_present(const json_t *result, Sheet *sheet)
{
    const json_t *columns = json_at(result, "columns");
    size_t count = json_array_size(columns);
    if (count)
        present_columns(columns, 0, COLUMNS_SHOWN, sheet);
    if (count > COLUMNS_SHOWN)
        sheet_note(sheet, "%zu more are in --json and --report.", count - COLUMNS_SHOWN);
    if (json_is_true(json_at(result, "lacks_header")))
        sheet_note(
            sheet,
            "The file has no header. Name its columns with --columns: names help to find more.");
    if (count > COLUMNS_SHOWN) {
        sheet_heading(sheet, "Further columns", true);
        present_columns(columns, COLUMNS_SHOWN, count, sheet);
    }
    if (count)
        present_types(json_at(result, "types"), sheet);
}
