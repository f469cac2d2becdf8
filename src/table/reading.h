// What the readers of each format share.
#pragma once

#include "table/source.h"
#include "table/table.h"

enum {
    MOST_COLUMNS = 1024
};

typedef struct {
    Source source;
    TableHints hints; // with "" for NULL
    RowVisitor *visit;
    void *context;
    bool is_open;
    size_t rows;
    size_t line; // where the current row starts, and an error is reported
    Error *error;
} Reading;

// The caller sets the hints and the error, and ends with reading_close whatever this yields.
bool reading_open(Reading *reading, const char *path, FILE *copy);
// Puts the place before the error, if all was not `ok`.
bool reading_close(Reading *reading, const char *path, bool ok);
const char *path_ending(const char *path);
bool looks_like_json(const char *text);

// Hands a row to the visitor, and releases it. NULL stands for an error that is already set.
bool reading_take_row(Reading *reading, json_t *cells);
bool reading_refuse_long_row(Reading *reading);
bool reading_refuse_mapping(Reading *reading);

// `likely` is the delimiter that wins a tie.
bool read_delimited_rows(Reading *reading, char likely);
bool read_json_rows(Reading *reading);
bool read_yaml_rows(Reading *reading);
