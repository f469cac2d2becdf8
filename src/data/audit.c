#include "data/audit.h"

#include <stdarg.h>

#include "report/figures.h"
#include "table/table.h"

static void note_total_row(json_t *result, const char *path, const Frame *frame)
{
    EACH (column, &frame->columns) {
        uint32_t level = column->codes[frame->rows - 1];
        size_t line = frame->lines[frame->rows - 1];
        if (level != MISSING_LEVEL &&
            is_column_named(column->levels.items[level], "total|totals|grand total|sum") &&
            column_first_line(frame, column, level) == line) {
            audit_note(result, "%.200s:%zu looks like a row of totals, and was read as data.", path,
                       line);
            return;
        }
    }
}

bool audit_load(Work *work, const char *path, const Strings *wanted, const Strings *as_text,
                Frame *frame, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    EACH (name, &work->table.as_text)
        strings_add(&names, *name);
    EACH (name, as_text)
        strings_add(&names, *name);
    TableOptions options = work->table;
    options.as_text = names;
    work_note_input(work, path);
    if (!frame_load(frame, path, &options, wanted, error))
        return false;
    note_total_row(work->result, path, frame);
    return true;
}

void set_figure(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void set_count(json_t *object, const char *key, double count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

void audit_note(json_t *result, const char *pattern, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(result, "notes"), json_text(text));
}

void present_notes(const json_t *result, Sheet *sheet)
{
    EACH_JSON (note, json_at(result, "notes"))
        if (json_is_string(note))
            sheet_note(sheet, "%s", json_string_value(note));
}
