#include "sim/twin/plan.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "sim/twin/notation.h"

enum {
    USUAL_STARTS = 4
};

double limit_of(const Bindings *limits, const char *signal)
{
    EACH (limit, limits)
        if (strcmp(limit->at.name, signal) == 0)
            return strtod(limit->text, NULL);
    return NAN;
}

static bool check_limits(const Bindings *limits, const char *key, Error *error)
{
    double value;
    EACH (limit, limits)
        if (!limit->text || !read_finite(limit->text, &value, error) || value < 0)
            return fail(error, "%s: give each signal a limit in its own units, as in {%.100s: 0.4}",
                        key, limit->text ? limit->at.name : "level");
    return true;
}

static bool finish_trace(void *group, Error *error)
{
    const PartPlan *part = group;
    if (!part->at.name)
        return fail(error, "it has no file; add one, as in {file: rig.csv}");
    return !part->until || part->from < part->until || fail(error, "`from` must be before `until`");
}

static bool finish_stream(void *group, Error *error)
{
    return check_limits(&((PartPlan *)group)->max_error, "max-error", error);
}

#define IN_PART(member) offsetof(PartPlan, member)
// clang-format off
#define PART_FIELDS                                                                                \
    {"columns", BINDINGS(IN_PART(columns))},                                                       \
    {"time", FIELD_TEXT, IN_PART(time), "COLUMN"},                                                 \
    {"decimal", FIELD_CHOICE, IN_PART(decimal), DECIMAL_MARKS},                                    \
    {"settle", FIELD_COUNT, IN_PART(settle), "N", .most = MOST_TRACE_ROWS}
// clang-format on

static const Group trace_group = {
    (const Field[]){{"file", FIELD_TEXT, 0, "FILE"},
                    PART_FIELDS,
                    {"from", FIELD_DURATION, IN_PART(from), "TIME"},
                    {"until", FIELD_DURATION, IN_PART(until), "TIME", .least = 1000},
                    {0}},
    sizeof(PartPlan), finish_trace, true};

static const Group stream_group = {(const Field[]){PART_FIELDS,
                                                   {"max-error", BINDINGS(IN_PART(max_error))},
                                                   {"for", FIELD_DURATION, IN_PART(lasts), "TIME"},
                                                   {0}},
                                   sizeof(PartPlan), finish_stream};

static bool check_unknowns(const TwinPlan *twin, Error *error)
{
    if (twin->fit.count && !twin->calibrate.count)
        return fail(error, "`fit` needs a trace; add one, as in `calibrate: {file: rig.csv}`");
    if (twin->calibrate.count && !twin->fit.count)
        return fail(error, "`calibrate` needs parameters, as in `fit: {k1: [0.01, 0.2]}`");
    if (twin->fit.count + twin->state.count > MOST_UNKNOWNS)
        return fail(error, "`fit` and `state` have over %d names; fix some", MOST_UNKNOWNS);
    EACH (fitted, &twin->fit)
        EACH (state, &twin->state)
            if (strcmp(fitted->at.name, state->at.name) == 0)
                return fail(error, "%.100s is under both `fit` and `state`; keep one",
                            state->at.name);
    return true;
}

static bool finish_twin(void *group, Error *error)
{
    TwinPlan *twin = group;
    EACH (part, &twin->calibrate)
        part->key = "calibrate";
    EACH (part, &twin->validate)
        part->key = "validate";
    EACH (part, &twin->follow)
        part->key = "follow";
    twin->starts = twin->starts ? twin->starts : USUAL_STARTS;
    if (!twin->calibrate.count && !twin->validate.count && !twin->follow.count)
        return fail(error, "it has no trace; add one, as in `validate: {file: rig.csv}`");
    return check_unknowns(twin, error) && check_limits(&twin->max_rmse, "max-rmse", error);
}

#define IN_TWIN(member) offsetof(TwinPlan, member)
const Group twin_group = {
    (const Field[]){{"calibrate", PART(IN_TWIN(calibrate), trace_group)},
                    {"validate", PART(IN_TWIN(validate), trace_group)},
                    {"follow", PART(IN_TWIN(follow), stream_group)},
                    {"fit", RANGES(IN_TWIN(fit))},
                    {"state", RANGES(IN_TWIN(state))},
                    {"starts", FIELD_COUNT, IN_TWIN(starts), "N", .least = 1, .most = 100},
                    {"max-rmse", BINDINGS(IN_TWIN(max_rmse))},
                    {0}},
    sizeof(TwinPlan), finish_twin};
