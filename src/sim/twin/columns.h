// A table's columns, and the names that they stand for.
#pragma once

#include "sim/scenario.h"
#include "table/frame.h"

#define NO_COLUMN SIZE_MAX

// Reads every column as text, and adds the file's whole path to `inputs`. `known` helps to find the
// header, as in "a|b", and so do the columns that `given` names.
bool columns_load(Frame *frame, const char *file, const Bindings *given, const char *known,
                  Strings *inputs, Error *error);
Strings column_names(const Frame *frame);
// The one that is named exactly so, or else by is_column_named's rule, or else NO_COLUMN.
size_t column_named(const Strings *columns, const char *name);
bool column_require(const Strings *columns, const char *name, size_t *place, Error *error);
// Sets a place for each of `names`: the column that `given` assigns, or else a free one of the same
// name, or else NO_COLUMN. Each key of `given` must be among the names.
bool columns_match(const Strings *columns, const Strings *names, const Bindings *given,
                   size_t *places, Error *error);
bool columns_check_keys(const Scenario *scenario, const Bindings *given, const Strings *names,
                        const char *what, Error *error);
// Puts FILE:LINE of the header before the error. It yields false.
bool blame_header(const char *file, const Frame *frame, Error *error);
