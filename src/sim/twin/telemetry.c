#include "sim/twin/telemetry.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "table/cells.h"

#define CHUNK (64 * KIB)
#define GLANCE (50 * MILLISECOND) // how often a wait looks for a person's stop
enum {
    MOST_TITLE_LINES = 20,
    DEEPEST_NAME = 8,
};

Telemetry telemetry_open(const Board *board, char *known)
{
    return (Telemetry){board, known, buffer_with_maximum(LONGEST_ROW + 2 * CHUNK),
                       .cells = cells_new()};
}

static bool read_more(Telemetry *telemetry, Error *error)
{
    struct timespec wait = as_timespec(GLANCE);
    buffer_drop_front(&telemetry->in, telemetry->taken);
    telemetry->taken = 0;
    if (telemetry->in.length > LONGEST_ROW)
        return fail(error, "the next line is longer than 1 MiB; end each row with a newline");
    if (ppoll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, &wait, NULL) <= 0)
        return true;
    char *room = buffer_room(&telemetry->in, CHUNK);
    ssize_t length = read(STDIN_FILENO, room, CHUNK);
    if (length < 0 && errno != EAGAIN && errno != EINTR)
        return fail_errno(error, "cannot read on");
    buffer_extend(&telemetry->in, length > 0 ? (size_t)length : 0);
    telemetry->has_ended = !length;
    if (length > 0 && memchr(room, 0, (size_t)length))
        return fail(error, "it is UTF-16, or no text at all; send UTF-8");
    return true;
}

// NULL until one is whole.
static char *take_line(Telemetry *telemetry)
{
    if (telemetry->taken >= telemetry->in.length)
        return NULL;
    char *line = telemetry->in.data + telemetry->taken;
    if (telemetry->follows_return && *line == '\n') {
        line++;
        telemetry->taken++;
    }
    size_t length = strcspn(line, "\r\n");
    telemetry->follows_return = line[length] == '\r';
    if (!line[length] && !(telemetry->has_ended && length))
        return NULL;
    telemetry->taken += length + (line[length] != '\0');
    telemetry->line++;
    line[length] = '\0';
    return line + (starts_with(line, "\ufeff") ? strlen("\ufeff") : 0);
}

// Names within objects are joined by points, as in a file.
static void flatten(json_t *row, const char *prefix, json_t *object, int depth)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        AUTO_FREE char *name = format("%s%s%s", prefix, depth ? "." : "", key);
        if (json_is_object(value) && depth < DEEPEST_NAME)
            flatten(row, name, value, depth + 1);
        else
            json_object_set(row, name, value);
    }
}

static bool read_json_row(Telemetry *telemetry, const char *line, Error *error)
{
    AUTO_JSON json_t *object =
        json_loads(line, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
    const char *key;
    json_t *value;
    if (!json_object_size(object))
        return fail(error, "'%.60s' is not a JSON object with values; send one on each line", line);
    json_decref(telemetry->row);
    flatten(telemetry->row = json_object(), "", object, 0);
    if (!telemetry->columns.count)
        json_object_foreach (telemetry->row, key, value)
            strings_add(&telemetry->columns, key);
    return true;
}

static size_t count_known(Telemetry *telemetry, const char *line, char delimiter)
{
    size_t known = 0;
    if (cells_split(telemetry->cells, line, delimiter))
        for (size_t i = 0; i < telemetry->cells->extent; i++)
            known += is_column_named(cells_at(telemetry->cells, i), telemetry->known);
    return known;
}

static bool take_header(Telemetry *telemetry, const char *line, Error *error)
{
    cells_split(telemetry->cells, line, telemetry->delimiter);
    telemetry->header = copy_text(line);
    for (size_t i = 0; i < telemetry->cells->extent; i++) {
        char *name = telemetry_cell(telemetry, i);
        bool is_doubled = *name && strings_has(&telemetry->columns, name);
        strings_take(&telemetry->columns, name);
        if (is_doubled)
            return fail(error, "two columns are named '%.100s'; rename one", name);
    }
    return true;
}

// Lines above the header are passed over, unless they are plainly data.
static bool seek_header(Telemetry *telemetry, const char *line, Error *error)
{
    size_t most = 0;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        size_t known = count_known(telemetry, line, *delimiter);
        if (known > most) {
            most = known;
            telemetry->delimiter = *delimiter;
        }
    }
    if (most)
        return take_header(telemetry, line, error);
    return (telemetry->line <= MOST_TITLE_LINES &&
            line[strspn(line, "0123456789+-.,;:|\t eETZ")]) ||
           fail(error, "no header has named a signal; send one first, as `tail -n +1 -f` does, or "
                       "name its `columns`");
}

static bool split_row(Telemetry *telemetry, const char *line, Error *error)
{
    Cells *cells = telemetry->cells;
    size_t width = telemetry->columns.count;
    if (!cells_split(cells, line, telemetry->delimiter))
        return fail(error, "%s", cells->problem);
    return (cells->count >= width && cells->extent <= width) ||
           fail(error, "the row has %zu cell%s, but the header names %zu", cells->count,
                plural(cells->count), width);
}

// A header comes again when a log is rotated.
static bool holds_no_row(const Telemetry *telemetry, const char *line)
{
    return !line[strspn(line, " \t,;")] ||
           (telemetry->header && strcmp(line, telemetry->header) == 0);
}

TelemetryNews telemetry_next(Telemetry *telemetry, Error *error)
{
    while (!telemetry->board->is_stopping) {
        const char *line = take_line(telemetry);
        if (!line && telemetry->has_ended)
            break;
        if (!line && !read_more(telemetry, error))
            return TELEMETRY_BROKEN;
        if (!line || holds_no_row(telemetry, line))
            continue;
        if (telemetry->header)
            return split_row(telemetry, line, error) ? TELEMETRY_ROW : TELEMETRY_BAD_ROW;
        if (telemetry->row || line[strspn(line, " \t")] == '{')
            return read_json_row(telemetry, line, error) ? TELEMETRY_ROW : TELEMETRY_BAD_ROW;
        if (!seek_header(telemetry, line, error))
            return TELEMETRY_BROKEN;
    }
    return TELEMETRY_ENDED;
}

static char *json_cell(const json_t *row, const char *name)
{
    const json_t *value = json_object_get(row, name) ?: row_cell(row, name);
    if (json_is_number(value)) // the exponent keeps it from reading with a decimal comma
        return format("%.17e", json_number_value(value));
    return copy_text(json_is_boolean(value) ? (json_is_true(value) ? "true" : "false")
                                            : json_string_value(value) ?: "");
}

char *telemetry_cell(const Telemetry *telemetry, size_t column)
{
    AUTO_FREE char *cell = telemetry->row
                               ? json_cell(telemetry->row, telemetry->columns.items[column])
                               : copy_text(cells_at(telemetry->cells, column));
    return copy_text(trim(cell));
}

void telemetry_close(Telemetry *telemetry)
{
    free(telemetry->known);
    free(telemetry->header);
    buffer_free(&telemetry->in);
    strings_free(&telemetry->columns);
    cells_free(&telemetry->cells);
    json_decref(telemetry->row);
}
