#include "sim/twin/notation.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "table/dates.h"
#include "table/numbers.h"

#define MOST_JITTER 0.25 // of a step

static double number_with(const char *text, char mark)
{
    Numeral numeral;
    return numeral_read(text, mark, &numeral) ? numeral.value : NAN;
}

char mark_chosen(int choice)
{
    return "\0.,"[choice];
}

char mark_shown(const char *text)
{
    bool has_point = !isnan(number_with(text, '.')), has_comma = !isnan(number_with(text, ','));
    return (char)(has_point == has_comma ? 0 : has_point ? '.' : ',');
}

static int64_t points_over_commas(const Column *column)
{
    int64_t lead = 0;
    EACH (text, &column->levels) {
        char mark = mark_shown(*text);
        lead += (mark == '.') - (mark == ',');
    }
    return lead;
}

char mark_of_column(const Frame *frame, const Column *column)
{
    int64_t lead = points_over_commas(column);
    if (!lead)
        EACH (other, &frame->columns)
            lead += points_over_commas(other);
    return (char)(!lead ? 0 : lead > 0 ? '.' : ',');
}

bool read_measure(const char *text, const char *column, char mark, double *value, Error *error)
{
    if (!text || !*text)
        return fail(error, "column '%.100s' has no value; fill it in", column);
    *value = strcasecmp(text, "true") == 0    ? 1
             : strcasecmp(text, "false") == 0 ? 0
                                              : number_with(text, (char)(mark ? mark : '.'));
    if (isnan(*value))
        return fail(error, "'%.60s' in column '%.100s' is not a number%s; correct it", text, column,
                    mark_shown(text) ? " like the others" : "");
    return mark || !strchr(text, ',') || mark_shown(text) ||
           fail(error,
                "'%.60s' in column '%.100s' is ambiguous: the comma may mark thousands or "
                "decimals; add `decimal: point` or `decimal: comma`",
                text, column);
}

const char *text_in_row(const Column *column, size_t row)
{
    return column->codes[row] == MISSING_LEVEL ? NULL : column->levels.items[column->codes[row]];
}

static double read_time_of_day(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%H:%M:%S", &parts);
    if (!rest || (*rest && *rest != '.' && *rest != ','))
        return NAN;
    return parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec +
           (*rest ? number_with(rest, *rest) : 0);
}

double read_time(const char *text, TimeNotation notation)
{
    Moment moment;
    if (!text)
        return NAN;
    if (notation <= SECONDS_WITH_COMMA)
        return number_with(text, ".,"[notation]);
    if (notation == TIME_OF_DAY)
        return read_time_of_day(text);
    return moment_read(text, notation == DATE_DAY_FIRST, &moment) ? moment.seconds : NAN;
}

bool refuse_time(const char *text, const char *column, Error *error)
{
    return !text || !*text ? fail(error, "column '%.100s' has no time; fill it in", column)
                           : fail(error,
                                  "'%.60s' in column '%.100s' is not a time; write them all in "
                                  "seconds, or all as in 2026-03-01T12:00:04Z",
                                  text, column);
}

bool check_order(double previous, double time, Error *error)
{
    if (time == previous)
        return fail(error, "its time is doubled: the row before has the same; keep one of them");
    return time > previous ||
           fail(error, "its time is out of order, %.6g s before the last; sort the rows by time",
                previous - time);
}

bool check_spacing(double previous, double time, int64_t steps, double step, Error *error)
{
    double drift = time - (double)steps * step, spacing = time - previous;
    if (fabs(drift) <= MOST_JITTER * step)
        return true;
    if (steps > 1 && spacing >= 1.5 * step)
        return fail(error,
                    "there is a gap of %.6g s before this row, and `step` is %.9g s; fill it",
                    spacing, step);
    return fail(error,
                "up to here the rows are %.6g s apart, but `step` is %.9g s; set `step` to their "
                "spacing, or resample them",
                time / (double)steps, step);
}
