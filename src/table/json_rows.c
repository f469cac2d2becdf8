// Rows from JSON and JSON Lines. Jansson reads each row; only what lies between rows is read here.
#include <string.h>

#include "record/json.h"
#include "table/reading.h"

static json_t *parse(const Source *source, const char *text, json_error_t *problem)
{
    size_t length = source->text.length - source->at;
    return json_loadb(text, length > LONGEST_ROW ? LONGEST_ROW + 1 : length,
                      JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, problem);
}

static char next_byte(Reading *reading)
{
    char byte = *source_skip_blanks(&reading->source);
    reading->line = reading->source.line;
    return byte;
}

static bool accept_byte(Reading *reading, char byte)
{
    if (next_byte(reading) != byte)
        return false;
    source_move_to(&reading->source, source_peek(&reading->source) + 1);
    return true;
}

static const char *remedy_for(const json_error_t *problem)
{
    switch (json_error_code(problem)) {
    case json_error_duplicate_key:
        return "keep one of them";
    case json_error_numeric_overflow:
        return "put the number in quotes";
    case json_error_premature_end_of_input:
        return "the file may have been cut short";
    default:
        return "check quotes, commas and brackets, and write NaN as null";
    }
}

static json_t *read_value(Reading *reading)
{
    next_byte(reading);
    const char *text = source_peek(&reading->source);
    json_error_t problem;
    AUTO_JSON json_t *value = parse(&reading->source, text, &problem);
    if ((size_t)problem.position > LONGEST_ROW) {
        reading_refuse_long_row(reading);
        return NULL;
    }
    if (value) {
        source_move_to(&reading->source, text + problem.position);
        return json_incref(value);
    }
    reading->line += problem.line > 0 ? (size_t)problem.line - 1 : 0;
    if (json_error_code(&problem) == json_error_null_character)
        error_set(reading->error, "the text holds a NUL character; remove it");
    else
        error_set(reading->error, "not valid JSON: %s; %s", problem.text, remedy_for(&problem));
    return NULL;
}

static bool expect_comma_or(Reading *reading, char closer)
{
    if (next_byte(reading) == closer || accept_byte(reading, ','))
        return true;
    return fail(reading->error, "not valid JSON: expected ',' or '%c'; %s", closer,
                next_byte(reading) ? "add the one that is missing"
                                   : "the file may have been cut short");
}

// After the opening bracket.
static bool read_list(Reading *reading)
{
    while (!accept_byte(reading, ']'))
        if (!reading_take_row(reading, read_value(reading)) || !expect_comma_or(reading, ']'))
            return false;
    return true;
}

static bool read_member(Reading *reading, bool *has_list)
{
    AUTO_JSON json_t *key = read_value(reading);
    if (!key)
        return false;
    if (!json_is_string(key) || !accept_byte(reading, ':'))
        return fail(reading->error, "not valid JSON: expected a key in quotes, then ':'");
    if (!is_column_named(json_string_value(key), reading->hints.list_keys) ||
        !accept_byte(reading, '[')) {
        AUTO_JSON json_t *ignored = read_value(reading);
        return ignored != NULL;
    }
    if (*has_list)
        return fail(reading->error, "'%.100s' is a second list of rows; join the two",
                    json_string_value(key));
    *has_list = true;
    return read_list(reading);
}

// After the opening brace.
static bool read_holder(Reading *reading)
{
    bool has_list = false;
    while (!accept_byte(reading, '}'))
        if (!read_member(reading, &has_list) || !expect_comma_or(reading, '}'))
            return false;
    return has_list || reading_refuse_mapping(reading);
}

static bool holds_rows(json_t *object, const TableHints *hints)
{
    const char *key;
    json_t *value;
    bool has_list = false;
    json_object_foreach (object, key, value) {
        bool is_of_objects = json_is_object(json_array_get(value, 0));
        if (json_is_array(value) && is_column_named(key, hints->list_keys) &&
            (is_of_objects || !row_cell(object, hints->known_columns)))
            return true;
        has_list |= is_of_objects;
    }
    // Under another key, which read_holder will say.
    return has_list && *hints->known_columns && !row_cell(object, hints->known_columns);
}

// Whether the object that comes next is the first of JSON Lines, or holds the rows.
static bool starts_lines(Reading *reading)
{
    const char *text = source_peek(&reading->source);
    json_error_t problem;
    AUTO_JSON json_t *first = parse(&reading->source, text, &problem);
    if (!first)
        return (size_t)problem.position <= LONGEST_ROW;
    const char *rest = text + problem.position;
    return rest[strspn(rest, " \t\n")] || !holds_rows(first, &reading->hints);
}

static bool read_lines(Reading *reading)
{
    while (next_byte(reading)) {
        if (!reading_take_row(reading, read_value(reading)))
            return false;
        accept_byte(reading, ',');
    }
    return true;
}

bool read_json_rows(Reading *reading)
{
    bool is_list = accept_byte(reading, '[');
    if (!is_list && (starts_lines(reading) || !accept_byte(reading, '{')))
        return read_lines(reading);
    if (!(is_list ? read_list : read_holder)(reading))
        return false;
    return !next_byte(reading) ||
           fail(reading->error, "more follows the list of rows; join it all into one list");
}
