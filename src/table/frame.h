// A table in memory, by typed columns.
#pragma once

#include "table/stream.h"

typedef enum {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_DATE, // in seconds since 1970, with or without a time of day
} ColumnKind;

#define MISSING_LEVEL UINT32_MAX

typedef struct {
    char *name;
    ColumnKind kind;
    Strings levels;  // each distinct text that is not missing, in the order first met
    uint32_t *codes; // for each row, a place in `levels`, or MISSING_LEVEL
    double *values;  // unless it is text: for each level, its value
    char *missing;   // how the file first spelt a missing value, or NULL
    int decimals;    // the most that a value had
    bool is_json_number, is_json_boolean;
    char *date_layout; // for strftime
} Column;

typedef struct {
    LIST(Column) columns;
    size_t rows;
    size_t *lines; // where each row starts
} Frame;

// `wanted` names the columns to keep, or is NULL for all. One that is missing is an error.
bool frame_load(Frame *frame, const char *path, const TableOptions *options, const Strings *wanted,
                Error *error);
// By is_column_named's rule; NULL if there is none.
const Column *frame_column(const Frame *frame, const char *name);
void frame_free(Frame *frame);
#define AUTO_FRAME __attribute__((cleanup(frame_free)))

// How many rows have each level, and then how many are missing. The caller frees it.
size_t *column_counts(const Frame *frame, const Column *column);
size_t column_first_line(const Frame *frame, const Column *column, uint32_t level);
bool is_among_columns(const char *name, const Strings *names);
