// Reads the real trials of a `transfer`.
#include <stddef.h>
#include <string.h>

#include "sim/twin/columns.h"
#include "sim/twin/notation.h"
#include "sim/twin/transfer.h"
#include "table/table.h"

#define OUTCOME_COLUMNS "outcome|passed"
enum {
    MOST_TRIALS = 100000
};

static bool finish_transfer(void *group, Error *error)
{
    return ((TransferPlan *)group)->at.name ||
           fail(error, "it has no file; add one, as in {file: trials.csv}");
}

#define IN_TRANSFER(member) offsetof(TransferPlan, member)
const Group transfer_group = {
    (const Field[]){
        {"file", FIELD_TEXT, 0, "FILE"},
        {"columns", BINDINGS(IN_TRANSFER(columns))},
        {"outcome", FIELD_TEXT, IN_TRANSFER(outcome), "COLUMN"},
        {"passed-as", FIELD_TEXT, IN_TRANSFER(passed_as), "TEXT"},
        {"margin", FIELD_TEXT, IN_TRANSFER(margin), "COLUMN"},
        {"decimal", FIELD_CHOICE, IN_TRANSFER(decimal), DECIMAL_MARKS},
        {"max-disagreement", FIELD_REAL, IN_TRANSFER(max_disagreement), "a share", .most = 1},
        {0}},
    sizeof(TransferPlan), finish_transfer, true};

bool transfer_load(Scenario *scenario, Strings *inputs, Error *error)
{
    TransferPlan *plan = scenario->transfer.items;
    if (!plan)
        return true;
    if (!scenario->requirements.count) {
        error_set(error, "a simulated trial needs `requirements` to pass or fail; add some");
        return scenario_blame(scenario, &plan->at, "transfer", error);
    }
    AUTO_FREE char *known =
        format("%s|%s", plan->outcome ?: OUTCOME_COLUMNS, plan->margin ?: "margin");
    return columns_load(&plan->frame, plan->at.name, &plan->columns, known, inputs, error) &&
           (plan->frame.rows <= MOST_TRIALS ||
            fail(error, "%s:%zu: it has over 100,000 trials; use a random sample of them",
                 plan->at.name, plan->frame.lines[MOST_TRIALS]));
}

void transfer_unload(Scenario *scenario)
{
    EACH (plan, &scenario->transfer) {
        frame_free(&plan->frame);
        free(plan->trials);
        free(plan->values);
    }
}

static bool blame_row(const TransferPlan *plan, size_t row, Error *error)
{
    return fail_within(error, "%s:%zu", plan->at.name, plan->frame.lines[row]);
}

static char mark_for(const TransferPlan *plan, const Column *column)
{
    return (char)(mark_chosen(plan->decimal) ?: mark_of_column(&plan->frame, column));
}

// A condition that is passed over would pair a real trial with some other case.
static bool check_conditions(const Rig *rig, const Strings *columns, const Strings *variables,
                             const size_t *places, Error *error)
{
    AUTO_FREE bool *is_used = allocate(columns->count);
    bool has_any = !variables->count;
    for (size_t i = 0; i < variables->count; i++)
        if (places[i] != NO_COLUMN)
            has_any = is_used[places[i]] = true;
    for (size_t i = 0; i < variables->count; i++)
        if (places[i] == NO_COLUMN && (i < rig->scenario->ranges.count || !has_any))
            return fail(error, "no column sets %s; name one, as in `columns: {%s: COLUMN}`",
                        variables->items[i], variables->items[i]);
    EACH (name, &rig->plant.parameters) {
        size_t column = column_named(columns, *name);
        if (column != NO_COLUMN && !is_used[column] && !strings_has(variables, *name))
            return fail(error, "column '%.100s' would set nothing; add %s to the `values`",
                        columns->items[column], *name);
    }
    return true;
}

static bool read_conditions(TransferPlan *plan, const Rig *rig, const Strings *columns,
                            Error *error)
{
    const Strings variables = {rig->names.items + rig->variables, rig_variable_count(rig)};
    AUTO_FREE size_t *places = allocate((variables.count + 1) * sizeof *places);
    if (!columns_check_keys(rig->scenario, &plan->columns, &variables, "value or range", error))
        return false;
    if (!columns_match(columns, &variables, &plan->columns, places, error) ||
        !check_conditions(rig, columns, &variables, places, error))
        return blame_header(plan->at.name, &plan->frame, error);
    plan->values = allocate((plan->frame.rows * variables.count + 1) * sizeof(double));
    for (size_t i = 0; i < variables.count; i++) {
        const Column *column =
            places[i] == NO_COLUMN ? NULL : &plan->frame.columns.items[places[i]];
        char mark = (char)(column ? mark_for(plan, column) : 0);
        for (size_t row = 0; row < plan->frame.rows; row++) {
            double *value = &plan->values[row * variables.count + i];
            *value = rig->values[i];
            if (column && !read_measure(text_in_row(column, row), column->name, mark, value, error))
                return blame_row(plan, row, error);
        }
    }
    return true;
}

// A 1 or a yes may as well count crashes, unless the column's name says what it counts.
static bool read_outcome(const TransferPlan *plan, const Column *column, const char *text,
                         bool *has_passed, Error *error)
{
    bool counts_passes = is_column_named(column->name, "pass|passed|ok|success|succeeded");
    *has_passed = plan->passed_as
                      ? strcasecmp(text, plan->passed_as) == 0
                      : is_column_named(text, "pass|passed|ok|success") ||
                            (counts_passes && is_column_named(text, "true|yes|y|1|1.0"));
    return *has_passed || plan->passed_as || is_column_named(text, "fail|failed|failure") ||
           (counts_passes && is_column_named(text, "false|no|n|0|0.0")) ||
           fail(error,
                "'%.60s' in column '%.100s' is neither pass nor fail; correct it, or say how a "
                "pass is written, as in `passed-as: yes`",
                text, column->name);
}

static bool read_trial(TransferPlan *plan, const Column *outcomes, const Column *margins, char mark,
                       size_t row, Error *error)
{
    RealTrial *trial = &plan->trials[row];
    const char *outcome = outcomes ? text_in_row(outcomes, row) : NULL;
    const char *margin = margins ? text_in_row(margins, row) : NULL;
    *trial = (RealTrial){plan->frame.lines[row], .margin = NAN};
    if (!outcome && !margin)
        return fail(error, "the trial has no outcome and no margin; fill one in");
    if (margin && !read_measure(margin, margins->name, mark, &trial->margin, error))
        return false;
    trial->has_passed = trial->margin >= 0;
    return !outcome ||
           (read_outcome(plan, outcomes, outcome, &trial->has_passed, error) &&
            (!trial->has_passed || !(trial->margin < 0) ||
             fail(error, "the trial passed with a margin below 0, which means a failure; correct "
                         "one of them")));
}

// The column may be absent unless it is `given`.
static bool find_column(const TransferPlan *plan, const Strings *columns, const char *given,
                        const char *usual, const Column **column, Error *error)
{
    size_t place = column_named(columns, usual);
    if (given && !column_require(columns, given, &place, error))
        return false;
    *column = place == NO_COLUMN ? NULL : &plan->frame.columns.items[place];
    return true;
}

static bool check_results(const TransferPlan *plan, const Column *outcomes, const Column *margins,
                          Error *error)
{
    if (!outcomes && (!margins || plan->passed_as))
        return fail(error, "no column holds the real result; name it with `outcome` or `margin`");
    if (!plan->passed_as)
        return true;
    EACH (text, &outcomes->levels)
        if (strcasecmp(*text, plan->passed_as) == 0)
            return true;
    return outcomes->levels.count < 2 ||
           fail(error, "no outcome is '%.60s'; correct `passed-as`", plan->passed_as);
}

bool transfer_bind(Rig *rig, Error *error)
{
    TransferPlan *plan = rig->scenario->transfer.items;
    if (!plan)
        return true;
    AUTO_STRINGS Strings columns = column_names(&plan->frame);
    const Column *outcomes, *margins;
    const char *usual_margin = strings_has(&rig->names, "margin") ? "" : "margin";
    if (!find_column(plan, &columns, plan->outcome, OUTCOME_COLUMNS, &outcomes, error) ||
        !find_column(plan, &columns, plan->margin, usual_margin, &margins, error) ||
        !check_results(plan, outcomes, margins, error))
        return blame_header(plan->at.name, &plan->frame, error);
    char mark = (char)(margins ? mark_for(plan, margins) : 0);
    plan->trials = allocate(plan->frame.rows * sizeof *plan->trials);
    for (size_t row = 0; row < plan->frame.rows; row++)
        if (!read_trial(plan, outcomes, margins, mark, row, error))
            return blame_row(plan, row, error);
    return read_conditions(plan, rig, &columns, error);
}
