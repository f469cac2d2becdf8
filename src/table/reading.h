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
    size_t rows;
    size_t line; // where the current row starts, and an error is reported
    Error *error;
} Reading;

// Hands a row to the visitor, and releases it. NULL stands for an error that is already set.
bool reading_take_row(Reading *reading, json_t *cells);
bool reading_refuse_long_row(Reading *reading);
bool reading_refuse_mapping(Reading *reading);

// `likely` is the delimiter that wins a tie.
bool read_delimited_rows(Reading *reading, char likely);
bool read_json_rows(Reading *reading);
bool read_yaml_rows(Reading *reading);
