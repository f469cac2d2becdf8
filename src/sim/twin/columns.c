#include "sim/twin/columns.h"

#include <string.h>
#include <sys/stat.h>

#include "base/places.h"
#include "base/text.h"
#include "sim/formula.h"
#include "table/table.h"

bool columns_load(Frame *frame, const char *file, const Bindings *given, const char *known,
                  Strings *inputs, Error *error)
{
    AUTO_FREE char *path = expand_path(file), *hints = copy_text(known);
    struct stat status;
    EACH (binding, given)
        replace_text(&hints, format("%s|%s", hints, binding->text ?: binding->at.name));
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(error, "%s is a stream; save it to a file, or use --follow", file);
    strings_add(inputs, path);
    return frame_load(frame, *file == '~' || *file == '-' ? path : file,
                      &(TableOptions){.known_columns = hints, .is_all_text = true}, NULL, error);
}

Strings column_names(const Frame *frame)
{
    Strings names = {0};
    EACH (column, &frame->columns)
        strings_add(&names, column->name);
    return names;
}

size_t column_named(const Strings *columns, const char *name)
{
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->items[i], name) == 0)
            return i;
    for (size_t i = 0; i < columns->count; i++)
        if (is_column_named(columns->items[i], name))
            return i;
    return NO_COLUMN;
}

bool column_require(const Strings *columns, const char *name, size_t *place, Error *error)
{
    *place = column_named(columns, name);
    if (*place != NO_COLUMN)
        return true;
    const char *nearest = nearest_word(name, columns, true);
    AUTO_FREE char *all = strings_join(columns, ", ");
    if (columns->count && strcmp(columns->items[0], "1") == 0)
        return fail(error, "there is no column '%.100s'; add a header, or name columns by number",
                    name);
    return nearest
               ? fail(error, "there is no column '%.100s'; did you mean '%.100s'?", name, nearest)
               : fail(error, "there is no column '%.100s'; there are: %.400s", name, all);
}

static bool is_taken(const size_t *places, size_t count, size_t column)
{
    for (size_t i = 0; i < count; i++)
        if (places[i] == column)
            return true;
    return false;
}

bool columns_match(const Strings *columns, const Strings *names, const Bindings *given,
                   size_t *places, Error *error)
{
    for (size_t i = 0; i < names->count; i++)
        places[i] = NO_COLUMN;
    EACH (binding, given)
        if (!column_require(columns, binding->text ?: binding->at.name,
                            &places[column_named(names, binding->at.name)], error))
            return false;
    for (size_t i = 0; i < names->count; i++) {
        size_t own = column_named(columns, names->items[i]);
        // Of two names that differ only in letter case, the exact one has it.
        if (places[i] == NO_COLUMN && own != NO_COLUMN && !is_taken(places, names->count, own) &&
            column_named(names, columns->items[own]) == i)
            places[i] = own;
    }
    return true;
}

bool columns_check_keys(const Scenario *scenario, const Bindings *given, const Strings *names,
                        const char *what, Error *error)
{
    EACH (binding, given)
        if (!names_find(names, binding->at.name, what, &(size_t){0}, error))
            return scenario_blame(scenario, &binding->at, "columns", error);
    return true;
}

bool blame_header(const char *file, const Frame *frame, Error *error)
{
    return fail_within(error, "%s:%zu", file, frame->lines[0] > 1 ? frame->lines[0] - 1 : 1);
}
