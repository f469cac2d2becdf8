#include "data/audit.h"

#include <stdarg.h>

#include "report/figures.h"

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
    return frame_load(frame, path, &options, wanted, error);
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
