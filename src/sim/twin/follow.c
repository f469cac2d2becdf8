#include "sim/twin/follow.h"

#include <string.h>

#include "sim/outcome.h"
#include "sim/twin/drive.h"
#include "sim/twin/fit.h"
#include "sim/twin/notation.h"
#include "sim/twin/residuals.h"
#include "sim/twin/telemetry.h"
#include "sim/twin/watch.h"

enum {
    MOST_NAMED_FLAWS = 10,
    LONGEST_GAP = 100000, // in steps
};

typedef struct {
    Rig *rig;
    const PartPlan *plan;
    Sha256 *hash;
    json_t *result;
    Telemetry telemetry;
    Recording recording; // it holds only the rows of `settle`
    Residuals *residuals;
    Watch watch;
    double *parameters;
    char mark;
    int64_t steps, most_steps, flaws;
    double inputs[MOST_PLANT_SIGNALS], outputs[MOST_PLANT_SIGNALS]; // at the latest step
    // The clock counts from the row at the step `anchor`, which moves on after each flaw.
    double origins[TIME_NOTATIONS], previous;
    int64_t anchor;
} Follow;

static void blame_line(const Follow *follow, Error *error)
{
    error_prefix(error, "line %zu of the stream", follow->telemetry.line ?: 1);
}

static void note_flaw(Follow *follow, Error *flaw)
{
    if (follow->flaws++ >= MOST_NAMED_FLAWS)
        return;
    blame_line(follow, flaw);
    verdict_lower(follow->result, VERDICT_INCONCLUSIVE, "%s", flaw->text);
    desk_event(follow->rig->desk, "stream", json_object(), flaw->text);
}

static bool step_plant(Follow *follow, int64_t to, const double *inputs, Error *error)
{
    plant_push(&follow->rig->plant, time_of_step(follow->rig->scenario, to - 1), inputs);
    return drive_take(follow->rig, follow->outputs, false, error);
}

// Sets the state from the rows so far, and runs up to the last of them.
static bool catch_up(Follow *follow, Error *error)
{
    const Recording *recording = &follow->recording;
    if (!fit_state(follow->rig, recording, recording->rows, follow->parameters, error) ||
        !drive_begin(follow->rig, follow->parameters, follow->most_steps, follow->outputs, error))
        return false;
    for (size_t row = 1; row < recording->rows; row++)
        if (!step_plant(follow, (int64_t)row, recording_row(recording, row - 1), error))
            return false;
    return true;
}

static bool advance(Follow *follow, double *row, bool is_measured, Error *error)
{
    Recording *recording = &follow->recording;
    int64_t step = follow->steps++, settle = follow->plan->settle;
    const double *real = is_measured ? row + recording->inputs : NULL;
    if (step == follow->most_steps)
        return fail(error, "it has reached its limit of %ld steps", (long)step);
    if (!recording_complete(recording, follow->rig, step, row, error) ||
        (step == settle && !catch_up(follow, error)) ||
        (step && step >= settle && !step_plant(follow, step, follow->inputs, error)))
        return false;
    memcpy(follow->inputs, row, recording->inputs * sizeof *row);
    if (step < settle) {
        memcpy(recording_row(recording, recording->rows++), row, recording->width * sizeof *row);
        return true;
    }
    residuals_add(follow->residuals, real, follow->outputs);
    if (real)
        watch_see(&follow->watch, step, real, follow->outputs);
    return true;
}

// Across a gap the inputs hold, and nothing is scored.
static bool bridge(Follow *follow, int64_t steps, Error *error)
{
    double row[2 * MOST_PLANT_SIGNALS];
    for (size_t i = 0; i < follow->recording.width; i++)
        row[i] = i < follow->recording.inputs ? follow->inputs[i] : NAN;
    while (steps-- > 0)
        if (!advance(follow, row, false, error))
            return false;
    return true;
}

static bool read_values(Follow *follow, double *row, Error *flaw)
{
    const Recording *recording = &follow->recording;
    const Telemetry *telemetry = &follow->telemetry;
    for (size_t i = 0; !follow->mark && i < telemetry->columns.count; i++) {
        AUTO_FREE char *text = telemetry_cell(telemetry, i);
        follow->mark = mark_shown(text);
    }
    for (size_t i = 0; i < recording->width; i++) {
        size_t column = recording->columns[i];
        AUTO_FREE char *text = column == NO_COLUMN ? NULL : telemetry_cell(telemetry, column);
        row[i] = NAN;
        if (text &&
            !read_measure(text, telemetry->columns.items[column], follow->mark, &row[i], flaw))
            return false;
    }
    return true;
}

static void set_clock(Follow *follow, const char *text, int64_t step)
{
    for (TimeNotation notation = 0; notation < TIME_NOTATIONS; notation++)
        follow->origins[notation] = read_time(text, notation);
    follow->previous = 0;
    follow->anchor = step;
}

// In the notation that puts it nearest to when it was due. NaN if it is no time.
static double elapsed_at(const Follow *follow, const char *text)
{
    double due = time_of_step(follow->rig->scenario, follow->steps - follow->anchor), best = NAN;
    for (TimeNotation notation = 0; notation < TIME_NOTATIONS; notation++) {
        double origin = follow->origins[notation];
        double elapsed = isnan(origin) ? NAN : read_time(text, notation) - origin;
        best = isnan(best) || fabs(elapsed - due) < fabs(best - due) ? elapsed : best;
    }
    return best;
}

// How many steps are missing before this row. Negative for a row that cannot be placed.
static int64_t place_row(Follow *follow)
{
    size_t column = follow->recording.time_column;
    AUTO_FREE char *text = telemetry_cell(&follow->telemetry, column);
    Error flaw;
    if (!follow->steps)
        set_clock(follow, text, 0);
    double time = elapsed_at(follow, text), step = time_of_step(follow->rig->scenario, 1);
    if (isnan(time) ? !refuse_time(text, follow->telemetry.columns.items[column], &flaw)
                    : follow->steps && !check_order(follow->previous, time, &flaw)) {
        note_flaw(follow, &flaw);
        return -1;
    }
    int64_t since = follow->steps - follow->anchor;
    if (check_spacing(follow->previous, time, since, step, &flaw)) {
        follow->previous = time;
        return 0;
    }
    int64_t missing = (int64_t)fmin(round((time - follow->previous) / step), LONGEST_GAP + 2) - 1;
    if (missing > 0)
        error_set(&flaw, "there is a gap of %.6g s before this row, and `step` is %.9g s",
                  time - follow->previous, step);
    note_flaw(follow, &flaw);
    if (missing >= 0)
        set_clock(follow, text, follow->steps + missing);
    return missing;
}

// With times, the next row shows how much is missing.
static bool pass_over(Follow *follow, Error *flaw, Error *error)
{
    note_flaw(follow, flaw);
    return !follow->steps || follow->recording.time_column != NO_COLUMN || bridge(follow, 1, error);
}

static bool wire(Follow *follow, Error *error)
{
    const PartPlan *plan = follow->plan;
    Recording *recording = &follow->recording;
    if (!recording_wire(recording, follow->rig, plan, &follow->telemetry.columns, &plan->max_error,
                        error) ||
        !fit_check_size((size_t)plan->settle, recording->measured_count,
                        follow->rig->scenario->twin.items->state.count, error))
        return false;
    recording->values = allocate(((size_t)plan->settle + 1) * recording->width * sizeof(double));
    follow->residuals = residuals_create(follow->rig, recording, plan->settle, follow->hash);
    follow->mark = (char)(follow->telemetry.row ? '.' : mark_chosen(plan->decimal));
    return true;
}

static bool take_row(Follow *follow, Error *error)
{
    double row[2 * MOST_PLANT_SIGNALS];
    Error flaw;
    if (!follow->residuals && !wire(follow, error))
        return false;
    if (!read_values(follow, row, &flaw))
        return pass_over(follow, &flaw, error);
    int64_t missing = follow->recording.time_column == NO_COLUMN ? 0 : place_row(follow);
    if (missing > LONGEST_GAP)
        return fail(error, "a gap of over 100,000 steps cannot be bridged");
    return missing < 0 || (bridge(follow, missing, error) && advance(follow, row, true, error));
}

static bool keep_up(Follow *follow, Error *error)
{
    for (;;) {
        Error flaw;
        TelemetryNews news = telemetry_next(&follow->telemetry, &flaw);
        if (news == TELEMETRY_BROKEN)
            return fail(error, "%s", flaw.text);
        if (news == TELEMETRY_ENDED)
            return follow->telemetry.columns.count || !follow->telemetry.line ||
                   fail(error, "no header has named a signal; name its `columns`");
        if (!(news == TELEMETRY_ROW ? take_row(follow, error) : pass_over(follow, &flaw, error)))
            return follow->rig->desk->board->is_stopping;
    }
}

static char *known_columns(const Rig *rig, const PartPlan *plan)
{
    AUTO_STRINGS Strings names = signal_names(rig);
    strings_add(&names, plan->time ?: TIME_COLUMNS);
    EACH (binding, &plan->columns)
        strings_add(&names, binding->text ?: binding->at.name);
    return strings_join(&names, "|");
}

static json_t *conclude(Follow *follow)
{
    if (!follow->residuals) {
        follow->recording = (Recording){.time_column = NO_COLUMN};
        follow->residuals =
            residuals_create(follow->rig, &follow->recording, follow->plan->settle, follow->hash);
    }
    json_t *part = residuals_end(follow->residuals, "stream", &(Bindings){0});
    if (follow->flaws > MOST_NAMED_FLAWS)
        verdict_lower(follow->result, VERDICT_INCONCLUSIVE, "the stream has %ld flaws in all",
                      (long)follow->flaws);
    watch_end(&follow->watch, part, follow->result);
    json_object_set_new(part, "flaws", json_integer(follow->flaws));
    if (follow->watch.first >= 0)
        json_object_set_new(part, "state", describe_state(follow->rig, follow->parameters));
    return part;
}

void follow_stream(Rig *rig, const PartPlan *plan, Sha256 *hash, json_t *result)
{
    AUTO_FREE Follow *follow = allocate(sizeof *follow);
    AUTO_FREE double *parameters = rig_parameters(rig, rig->values);
    int64_t countable = INT64_MAX / rig->scenario->step;
    Error error = {0};
    *follow = (Follow){rig,
                       plan,
                       hash,
                       result,
                       telemetry_open(rig->desk->board, known_columns(rig, plan)),
                       .parameters = parameters,
                       .most_steps = countable < MOST_SIM_STEPS ? countable : MOST_SIM_STEPS};
    watch_begin(&follow->watch, rig, plan);
    if (!keep_up(follow, &error)) {
        blame_line(follow, &error);
        verdict_lower(result, VERDICT_INCONCLUSIVE, "%s", error.text);
    }
    json_object_set_new(result, "follow", conclude(follow));
    telemetry_close(&follow->telemetry);
    free(follow->recording.values);
}
