#include "table/column_kinds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table/dates.h"
#include "table/numbers.h"

// In pairs of rivals, in the order of the flags' choices.
typedef enum {
    WITH_POINT,
    WITH_COMMA,
    DAY_FIRST,
    MONTH_FIRST,
    NOTATIONS,
} Notation;

enum {
    FEW_STRAY_WORDS = 3,
    MANY_VALUES = 20,
};

// How a column reads in one notation.
typedef struct {
    size_t rows, levels;  // that fit
    size_t rival_rows;    // that fit only the rival
    uint32_t first_stray; // the first level that does not
    uint32_t first_doubt; // the first that the rival reads as another value
} Fit;

typedef struct {
    Fit fits[NOTATIONS];
    size_t present;
    bool has_codes;
} Survey;

typedef struct {
    const Frame *frame;
    const char *path;
    const TableOptions *options;
    bool is_shown[NOTATIONS]; // some column can be read in no other way
    Error *error;
} Judge;

static Notation rival_of(Notation notation)
{
    return notation ^ 1;
}

static bool is_for_dates(Notation notation)
{
    return notation >= DAY_FIRST;
}

static void read_all_ways(const char *text, double *values, bool *has_codes)
{
    for (Notation way = WITH_POINT; way <= WITH_COMMA; way++) {
        Numeral numeral;
        bool fits = numeral_read(text, ".,"[way], &numeral);
        values[way] = fits ? numeral.value : NAN;
        *has_codes = *has_codes || (fits && numeral.is_code);
    }
    bool is_number = !isnan(values[WITH_POINT]) || !isnan(values[WITH_COMMA]);
    for (Notation way = DAY_FIRST; way <= MONTH_FIRST; way++) {
        Moment moment;
        bool fits = !is_number && moment_read(text, way == DAY_FIRST, &moment);
        values[way] = fits ? moment.seconds : NAN;
    }
}

static void fit_add(Fit *fit, uint32_t level, size_t rows, double value, double rival)
{
    if (isnan(value)) {
        fit->rival_rows += isnan(rival) ? 0 : rows;
        fit->first_stray = level < fit->first_stray ? level : fit->first_stray;
        return;
    }
    fit->rows += rows;
    fit->levels++;
    if (!isnan(rival) && value != rival && level < fit->first_doubt)
        fit->first_doubt = level;
}

static Survey survey_of(const Frame *frame, const Column *column)
{
    Survey survey = {0};
    AUTO_FREE size_t *counts = column_counts(frame, column);
    for (Notation way = 0; way < NOTATIONS; way++)
        survey.fits[way] = (Fit){.first_stray = MISSING_LEVEL, .first_doubt = MISSING_LEVEL};
    for (uint32_t level = 0; level < column->levels.count; level++) {
        double values[NOTATIONS];
        read_all_ways(column->levels.items[level], values, &survey.has_codes);
        for (Notation way = 0; way < NOTATIONS; way++)
            fit_add(&survey.fits[way], level, counts[level], values[way], values[rival_of(way)]);
        survey.present += counts[level];
    }
    return survey;
}

static bool has_few_strays(const Column *column, const Survey *survey, const Fit *fit)
{
    size_t strays = survey->present - fit->rows;
    return strays * 10 <= survey->present || (strays <= 2 && fit->levels >= 3 * strays) ||
           (column->levels.count - fit->levels <= FEW_STRAY_WORDS && fit->levels >= MANY_VALUES);
}

static bool refuse(const Judge *judge, const Column *column, uint32_t level, const char *problem)
{
    return fail(judge->error, "%s:%zu: '%.60s' in column '%.100s' %s", judge->path,
                column_first_line(judge->frame, column, level), column->levels.items[level],
                column->name, problem);
}

static bool refuse_stray(const Judge *judge, const Column *column, const Fit *fit, Notation way)
{
    refuse(judge, column, fit->first_stray,
           is_for_dates(way) ? "is not a date like the others" : "is not a number like the others");
    return fail_with_remedy(judge->error,
                            "; correct it, leave it empty, or read the column as categories with "
                            "--as-text '%.100s'",
                            column->name);
}

static void take_numbers(Column *column, char mark)
{
    for (size_t i = 0; i < column->levels.count; i++) {
        Numeral numeral = {0};
        numeral_read(column->levels.items[i], mark, &numeral);
        column->values[i] = numeral.value;
        column->decimals =
            numeral.decimals > column->decimals ? numeral.decimals : column->decimals;
    }
    column->kind = column->decimals ? COLUMN_REAL : COLUMN_INTEGER;
}

// The longest layout is kept, since it loses the least.
static void take_dates(Column *column, bool is_day_first)
{
    column->kind = COLUMN_DATE;
    for (size_t i = 0; i < column->levels.count; i++) {
        Moment moment = {0};
        moment_read(column->levels.items[i], is_day_first, &moment);
        column->values[i] = moment.seconds;
        if (!column->date_layout || strlen(moment.layout) > strlen(column->date_layout))
            replace_text(&column->date_layout, copy_text(moment.layout));
    }
}

// Between two notations that both fit. "1.234" has a decimal point unless the file says otherwise.
static bool settle_doubt(const Judge *judge, const Column *column, uint32_t level, Notation *way)
{
    Notation rival = rival_of(*way);
    int chosen = is_for_dates(*way) ? judge->options->dates : judge->options->decimal;
    if (chosen || judge->is_shown[*way] != judge->is_shown[rival]) {
        *way = (chosen ? chosen == 2 : judge->is_shown[rival]) ? rival : *way;
        return true;
    }
    if (is_for_dates(*way))
        return refuse(judge, column, level,
                      "is ambiguous: the day or the month may come first; "
                      "add --dates dmy or --dates mdy");
    return !strchr(column->levels.items[level], ',') ||
           refuse(judge, column, level,
                  "is ambiguous: the comma may mark thousands or decimals; "
                  "add --decimal point or --decimal comma");
}

static Notation best_notation(const Survey *survey)
{
    Notation best = WITH_POINT;
    for (Notation way = 0; way < NOTATIONS; way++)
        if (survey->fits[way].rows > survey->fits[best].rows)
            best = way;
    return best;
}

static bool decide(const Judge *judge, Column *column, const Survey *survey)
{
    Notation way = best_notation(survey);
    const Fit *fit = &survey->fits[way], *rival = &survey->fits[rival_of(way)];
    if (!survey->present || (survey->has_codes && !column->is_json_number && !is_for_dates(way)))
        return true;
    // Two notations in one column are no reason to call it text.
    bool is_mixed = fit->rows + fit->rival_rows == survey->present;
    if (fit->rows < survey->present)
        return !(is_mixed || has_few_strays(column, survey, fit)) ||
               refuse_stray(judge, column, fit, way);
    bool is_in_doubt =
        rival->rows == fit->rows && fit->first_doubt != MISSING_LEVEL && !column->is_json_number;
    if (is_in_doubt && !settle_doubt(judge, column, fit->first_doubt, &way))
        return false;
    column->values = allocate(column->levels.count * sizeof *column->values);
    if (is_for_dates(way))
        take_dates(column, way == DAY_FIRST);
    else
        take_numbers(column, ".,"[way]);
    return true;
}

bool frame_find_kinds(Frame *frame, const char *path, const TableOptions *options, Error *error)
{
    Judge judge = {frame, path, options, .error = error};
    AUTO_FREE Survey *surveys = allocate(frame->columns.count * sizeof *surveys);
    for (size_t i = 0; i < frame->columns.count; i++) {
        const Column *column = &frame->columns.items[i];
        if (is_among_columns(column->name, &options->as_text))
            continue;
        surveys[i] = survey_of(frame, column);
        for (Notation way = 0; way < NOTATIONS && !column->is_json_number; way++)
            judge.is_shown[way] |= surveys[i].fits[way].rows == surveys[i].present &&
                                   surveys[i].fits[rival_of(way)].rows < surveys[i].present;
    }
    for (size_t i = 0; i < frame->columns.count; i++)
        if (!decide(&judge, &frame->columns.items[i], &surveys[i]))
            return false;
    return true;
}
