#include "data/groups.h"

#include <stdlib.h>
#include <string.h>

#include "data/audit.h"
#include "record/json.h"
#include "stats/disparity.h"
#include "table/levels.h"

typedef enum {
    SELECTION,
    TRUE_POSITIVE,
    FALSE_POSITIVE,
    PRECISION,
    ACCURACY,
    MEASURES,
} Measure;

static const char *const measure_names[] = {"selection_rate", "true_positive_rate",
                                            "false_positive_rate", "precision", "accuracy"};

static Rate rate_of(const Cohort *group, Measure measure)
{
    const double *no = group->counts[ANSWER_NO], *yes = group->counts[ANSWER_YES];
    double all = no[0] + no[1] + yes[0] + yes[1];
    return (Rate[]){
        [SELECTION] = {no[1] + yes[1], all},       [TRUE_POSITIVE] = {yes[1], yes[0] + yes[1]},
        [FALSE_POSITIVE] = {no[1], no[0] + no[1]}, [PRECISION] = {yes[1], no[1] + yes[1]},
        [ACCURACY] = {no[0] + yes[1], all},
    }[measure];
}

char *division_name(const Division *division)
{
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < division->column_count; i++)
        strings_add(&names, division->columns[i].column->name);
    return strings_join(&names, " & ");
}

static char *group_name(const Division *division, const Cohort *group, bool by_keys)
{
    AUTO_STRINGS Strings parts = {0};
    for (size_t i = 0; i < division->column_count; i++) {
        const Classes *classes = &division->columns[i];
        strings_add(&parts, (by_keys ? classes->keys : classes->names).items[group->classes[i]]);
    }
    return strings_join(&parts, " & ");
}

static Cohort *group_of_row(Division *division, LevelIndex *index, Strings *seen, size_t row)
{
    Cohort group = {0};
    char key[MOST_GROUP_COLUMNS * 9 + 1] = "";
    for (size_t i = 0; i < division->column_count; i++) {
        group.classes[i] = class_in_row(&division->columns[i], row);
        snprintf(key + i * 9, 10, "%08x,", group.classes[i]);
    }
    uint32_t place = level_place(index, seen, key);
    if (place == division->groups.count) {
        group.order = group_name(division, &group, true);
        *APPEND(&division->groups) = group;
    }
    return &division->groups.items[place];
}

static int compare_groups(const void *left, const void *right)
{
    return strverscmp(((const Cohort *)left)->order, ((const Cohort *)right)->order);
}

bool division_count(Division *division, const Decisions *decisions, Error *error)
{
    AUTO_LEVEL_INDEX LevelIndex index = {0};
    AUTO_STRINGS Strings seen = {0};
    division->has_labels = decisions->labels;
    for (size_t row = 0; row < decisions->rows && seen.count <= MOST_GROUPS; row++) {
        uint8_t said = decisions->predictions[row];
        uint8_t truth = decisions->labels ? decisions->labels[row] : ANSWER_NO;
        if (said != ANSWER_MISSING)
            group_of_row(division, &index, &seen, row)->counts[truth][said]++;
    }
    SORT(&division->groups, compare_groups);
    AUTO_FREE char *name = division_name(division);
    return seen.count <= MOST_GROUPS ||
           fail(error, "'%.200s' makes more than %d groups; put the values into bands first", name,
                MOST_GROUPS);
}

static void set_estimate(json_t *object, const char *name, Estimate estimate)
{
    AUTO_FREE char *key = format("%s_interval", name);
    set_figure(object, name, estimate.value);
    json_object_set_new(object, key,
                        json_pack("[ff]", estimate.interval.low, estimate.interval.high));
}

static json_t *describe_group(const Division *division, const Cohort *group, double least_count)
{
    json_t *entry = json_object(), *values = json_object();
    AUTO_FREE char *name = group_name(division, group, false), *column = division_name(division);
    for (size_t i = 0; i < division->column_count; i++)
        set_text(values, division->columns[i].column->name,
                 division->columns[i].names.items[group->classes[i]]);
    Rate selection = rate_of(group, SELECTION);
    set_text(entry, "name", name);
    set_text(entry, "column", column);
    json_object_set_new(entry, "values", values);
    set_count(entry, "count", selection.cases);
    set_count(entry, "selected", selection.hits);
    json_object_set_new(entry, "small", json_boolean(selection.cases < least_count));
    for (Measure measure = 0; measure < (division->has_labels ? MEASURES : 1); measure++) {
        Rate rate = rate_of(group, measure);
        set_estimate(entry, measure_names[measure],
                     (Estimate){rate.hits / rate.cases, rate_interval(rate, USUAL_RISK)});
    }
    return entry;
}

void division_add_groups(const Division *division, double least_count, json_t *groups)
{
    Rate best = {0, 1};
    EACH (group, &division->groups) {
        Rate rate = rate_of(group, SELECTION);
        best = rate.hits * best.cases > best.hits * rate.cases ? rate : best;
    }
    EACH (group, &division->groups) {
        json_t *entry = describe_group(division, group, least_count);
        Rate rate = rate_of(group, SELECTION);
        // In whole numbers, so that exactly four fifths is not under.
        double own = rate.hits * best.cases, highest = best.hits * rate.cases;
        set_figure(entry, "impact_ratio", own / highest);
        json_object_set_new(entry, "under_four_fifths", json_boolean(5 * own < 4 * highest));
        json_array_append_new(groups, entry);
    }
}

static Disparity disparity_in(const Division *division, Measure measure, double risk)
{
    AUTO_FREE Rate *rates = allocate(division->groups.count * sizeof *rates);
    for (size_t i = 0; i < division->groups.count; i++)
        rates[i] = rate_of(&division->groups.items[i], measure);
    return disparity_of(rates, division->groups.count, risk);
}

void division_set_gaps(const Division *division, json_t *object)
{
    Disparity selection = disparity_in(division, SELECTION, USUAL_RISK);
    set_estimate(object, "demographic_parity_difference", selection.difference);
    set_estimate(object, "demographic_parity_ratio", selection.ratio);
    if (!division->has_labels) {
        set_figure(object, "equalized_odds_difference", NAN);
        set_figure(object, "equal_opportunity_difference", NAN);
        return;
    }
    Estimate a = disparity_in(division, TRUE_POSITIVE, USUAL_RISK / 2).difference;
    Estimate b = disparity_in(division, FALSE_POSITIVE, USUAL_RISK / 2).difference;
    Interval wider = {fmax(a.interval.low, b.interval.low), fmax(a.interval.high, b.interval.high)};
    set_estimate(object, "equalized_odds_difference", (Estimate){fmax(a.value, b.value), wider});
    set_estimate(object, "equal_opportunity_difference",
                 disparity_in(division, TRUE_POSITIVE, USUAL_RISK).difference);
}

void division_free(Division *division)
{
    EACH (group, &division->groups)
        free(group->order);
    free(division->groups.items);
}
