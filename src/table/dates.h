// Dates as people and spreadsheets write them, with or without a time of day and a zone.
#pragma once

#include <stdbool.h>

typedef struct {
    double seconds;  // since 1970; with no zone, UTC is taken
    char layout[48]; // for strftime, in UTC
} Moment;

// `is_day_first` matters only where both the day and the month are numbers before the year.
bool moment_read(const char *text, bool is_day_first, Moment *moment);
