// Numbers and times, as loggers and spreadsheets write them.
#pragma once

#include <stdint.h>

#include "table/frame.h"

#define DECIMAL_MARKS "point|comma"
#define TIME_COLUMNS "time|timestamp|datetime|time_s|time (s)|time [s]|time(s)|time[s]|seconds"

typedef enum {
    SECONDS_WITH_POINT,
    SECONDS_WITH_COMMA,
    DATE_DAY_FIRST,
    DATE_MONTH_FIRST,
    TIME_OF_DAY,
    TIME_NOTATIONS,
} TimeNotation;

// A decimal mark is '.', ',' or, while it is unknown, 0. `choice` is a place in DECIMAL_MARKS.
char mark_chosen(int choice);
// The only one with which this is a number.
char mark_shown(const char *text);
// The one that most cells show: in this column, or else in the whole table.
char mark_of_column(const Frame *frame, const Column *column);
// `text` is NULL for an empty cell. True and false are 1 and 0.
bool read_measure(const char *text, const char *column, char mark, double *value, Error *error);
// NULL if it is empty.
const char *text_in_row(const Column *column, size_t row);

// In seconds, or NaN.
double read_time(const char *text, TimeNotation notation);
bool refuse_time(const char *text, const char *column, Error *error);
// In these two, times are in seconds.
bool check_order(double previous, double time, Error *error);
// `time` and `previous` count from a row that lies `steps` before this one.
bool check_spacing(double previous, double time, int64_t steps, double step, Error *error);
