#include "sim/twin/recording.h"

#include <string.h>

#include "sim/twin/notation.h"

Strings signal_names(const Rig *rig)
{
    Strings names = {0};
    EACH (name, &rig->plant.inputs)
        strings_add(&names, *name);
    EACH (name, &rig->plant.outputs)
        strings_add(&names, *name);
    return names;
}

// Only one that needs nothing but the time and the scenario's values.
static const Formula *formula_of_input(const Rig *rig, size_t input)
{
    EACH (given, &rig->schedule)
        if (given->place == input && !formula_reads(&given->formula, AT_ENVELOPE, rig->variables))
            return &given->formula;
    return NULL;
}

static bool refuse_unwired(const char *problem, const char *signal, const Strings *columns,
                           Error *error)
{
    AUTO_FREE char *all = strings_join(columns, ", ");
    return fail(error, "%s %s; name its column, as in `columns: {%s: COLUMN}`. There are: %.400s",
                problem, signal, signal, all);
}

static bool check_wiring(const Recording *recording, const Rig *rig, const Strings *columns,
                         const Bindings *limits, Error *error)
{
    const Strings *outputs = &rig->plant.outputs;
    for (size_t i = 0; i < recording->inputs; i++)
        if (recording->columns[i] == NO_COLUMN && !formula_of_input(rig, i))
            return refuse_unwired("nothing drives the input", rig->plant.inputs.items[i], columns,
                                  error);
    for (size_t i = 0; i < outputs->count; i++)
        if (recording->columns[recording->inputs + i] == NO_COLUMN &&
            !isnan(limit_of(limits, outputs->items[i])))
            return refuse_unwired("there is a limit, but no measurement, for", outputs->items[i],
                                  columns, error);
    return recording->measured_count ||
           refuse_unwired("no column holds an output, such as",
                          outputs->count ? outputs->items[0] : "level", columns, error);
}

bool recording_wire(Recording *recording, const Rig *rig, const PartPlan *plan,
                    const Strings *columns, const Bindings *limits, Error *error)
{
    AUTO_STRINGS Strings signals = signal_names(rig);
    recording->inputs = rig->plant.inputs.count;
    recording->width = signals.count;
    recording->time_column = column_named(columns, "time");
    if (recording->time_column == NO_COLUMN)
        recording->time_column = column_named(columns, TIME_COLUMNS);
    if ((plan->time && !column_require(columns, plan->time, &recording->time_column, error)) ||
        !columns_match(columns, &signals, &plan->columns, recording->columns, error))
        return false;
    for (size_t i = 0; i < rig->plant.outputs.count; i++)
        if (recording->columns[recording->inputs + i] != NO_COLUMN)
            recording->measured[recording->measured_count++] = i;
    return check_wiring(recording, rig, columns, limits, error);
}

bool recording_complete(const Recording *recording, const Rig *rig, int64_t step, double *row,
                        Error *error)
{
    for (size_t i = 0; i < recording->inputs; i++) {
        if (recording->columns[i] != NO_COLUMN)
            continue;
        AUTO_FREE double *known = allocate(rig->names.count * sizeof(double));
        memcpy(known + rig->variables, rig->values, rig_variable_count(rig) * sizeof(double));
        known[AT_TIME] = recording->start + time_of_step(rig->scenario, step);
        row[i] = formula_value(formula_of_input(rig, i), known);
        if (!isfinite(row[i]))
            return fail(error, "at %.9g s a formula gives the input %s no number", known[AT_TIME],
                        rig->plant.inputs.items[i]);
    }
    return true;
}

static bool blame_row(const PartPlan *plan, size_t row, Error *error)
{
    return fail_within(error, "%s:%zu", plan->at.name, plan->frame.lines[row]);
}

// Whether the day or the month comes first shows in the spacing, if it matters at all.
static TimeNotation choose_notation(const Column *column, size_t rows, double step)
{
    TimeNotation best = 0;
    size_t fewest = SIZE_MAX;
    for (TimeNotation notation = 0; notation < TIME_NOTATIONS && fewest; notation++) {
        size_t flaws = 0;
        double previous = NAN;
        for (size_t row = 0; row < rows && flaws < fewest; row++) {
            double time = read_time(text_in_row(column, row), notation);
            flaws += isnan(time) ? rows : fabs(time - previous - step) > step / 2;
            previous = time;
        }
        best = flaws < fewest ? notation : best;
        fewest = flaws < fewest ? flaws : fewest;
    }
    return best;
}

// In seconds after the first row. Order is checked first, since a misplaced row also leaves a gap.
static bool read_times(const PartPlan *plan, double step, double *times, Error *error)
{
    size_t rows = plan->frame.rows, place = plan->recording->time_column;
    if (place == NO_COLUMN) {
        for (size_t row = 0; row < rows; row++)
            times[row] = (double)row * step;
        return true;
    }
    const Column *column = &plan->frame.columns.items[place];
    TimeNotation notation = choose_notation(column, rows, step);
    double origin = read_time(text_in_row(column, 0), notation);
    for (size_t row = 0; row < rows; row++) {
        times[row] = read_time(text_in_row(column, row), notation) - origin;
        if (isnan(times[row]) ? !refuse_time(text_in_row(column, row), column->name, error)
                              : row && !check_order(times[row - 1], times[row], error))
            return blame_row(plan, row, error);
    }
    return true;
}

static bool select_rows(const PartPlan *plan, double step, Error *error)
{
    Recording *recording = plan->recording;
    size_t all = plan->frame.rows, first = 0, end = 0;
    AUTO_FREE double *times = allocate(all * sizeof(double));
    if (!read_times(plan, step, times, error))
        return false;
    double from = (double)plan->from / 1e9,
           until = plan->until ? (double)plan->until / 1e9 : INFINITY;
    for (size_t row = 0; row < all; row++) {
        first += times[row] < from - step / 4;
        end += times[row] < until - step / 4;
    }
    if (end < first + (size_t)plan->settle + 2)
        return fail(
            error,
            "%s: `%s` has %zu of its %zu rows, and needs 2 beyond the %zu of `settle`; `from` and "
            "`until` count from the first row, and the last is at %.9g s",
            plan->at.name, plan->key, end - first, all, (size_t)plan->settle, times[all - 1]);
    for (size_t row = first + 1; row < end; row++)
        if (!check_spacing(times[row - 1] - times[first], times[row] - times[first],
                           (int64_t)(row - first), step, error)) {
            error_append(error, ", or choose a part with `from` and `until`");
            return blame_row(plan, row, error);
        }
    recording->first = first;
    recording->rows = end - first;
    recording->start = times[first];
    return true;
}

static bool read_signal(const PartPlan *plan, size_t signal, Error *error)
{
    const Recording *recording = plan->recording;
    if (recording->columns[signal] == NO_COLUMN) {
        for (size_t row = 0; row < recording->rows; row++)
            recording_row(recording, row)[signal] = NAN;
        return true;
    }
    const Column *column = &plan->frame.columns.items[recording->columns[signal]];
    char mark = (char)(mark_chosen(plan->decimal) ?: mark_of_column(&plan->frame, column));
    for (size_t row = 0; row < recording->rows; row++)
        if (!read_measure(text_in_row(column, recording->first + row), column->name, mark,
                          &recording_row(recording, row)[signal], error))
            return blame_row(plan, recording->first + row, error);
    return true;
}

bool recording_bind(PartPlan *plan, const Rig *rig, const Bindings *limits, Error *error)
{
    Recording *recording = plan->recording = allocate(sizeof *recording);
    AUTO_STRINGS Strings columns = column_names(&plan->frame);
    if (!recording_wire(recording, rig, plan, &columns, limits, error))
        return blame_header(plan->at.name, &plan->frame, error);
    if (!select_rows(plan, time_of_step(rig->scenario, 1), error))
        return false;
    if ((int64_t)recording->rows > INT64_MAX / rig->scenario->step)
        return fail(error, "%s: its rows span over 292 years; lower `step`", plan->at.name);
    recording->values = allocate(recording->rows * recording->width * sizeof(double));
    for (size_t signal = 0; signal < recording->width; signal++)
        if (!read_signal(plan, signal, error))
            return false;
    for (size_t row = 0; row < recording->rows; row++)
        if (!recording_complete(recording, rig, (int64_t)row, recording_row(recording, row), error))
            return scenario_blame(rig->scenario, NULL, "inputs", error);
    return true;
}
