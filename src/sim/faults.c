#include "sim/faults.h"

#include <string.h>

#include "base/random.h"

#define ROUNDING 1e-6 // of a step

struct FaultState {
    uint64_t seed;
    double from, until, lasts; // in steps
    bool is_active, has_fired;
    int64_t began, active_steps;
    json_t *span;
    double *held;   // what it last let through
    double *memory; // `depth` steps of its values
    int64_t depth, kept;
};

static double in_steps(const Faults *faults, const Formula *formula, double otherwise)
{
    return formula->count
               ? ceil(formula_value(formula, faults->row) / time_of_step(faults->rig->scenario, 1) -
                      ROUNDING)
               : otherwise;
}

static double start_of(const Rig *rig, const RigFault *fault, size_t i)
{
    return fault->site < ON_WAY_OUT    ? NAN
           : fault->site == ON_WAY_OUT ? rig->plant.starts[rig->actuator_places[i]]
                                       : rig->plant.starts[fault->first];
}

bool faults_begin(Faults *faults, const Rig *rig, uint64_t seed, const double *row, Error *error)
{
    *faults = (Faults){rig, allocate((rig->faults.count + 1) * sizeof(FaultState)), row,
                       .spans = json_array()};
    for (size_t i = 0; i < rig->faults.count; i++) {
        const RigFault *fault = &rig->faults.items[i];
        FaultKind kind = fault->plan->kind;
        double depth =
            kind == FAULT_DELAY || kind == FAULT_REPLAY ? in_steps(faults, &fault->value, 0) : 0;
        if (!(depth >= 0 && depth * (double)fault->count <= LONGEST_MEMORY)) {
            error_set(error, "a %s lasts from 0 to %zu steps", fault->plan->at.name,
                      LONGEST_MEMORY / fault->count);
            return scenario_blame(rig->scenario, &fault->plan->at, "faults", error);
        }
        FaultState *state = &faults->states[i];
        *state = (FaultState){random_at(seed, i),
                              in_steps(faults, &fault->from, 0),
                              in_steps(faults, &fault->until, INFINITY),
                              in_steps(faults, &fault->lasts, NAN),
                              .held = allocate(fault->count * sizeof(double)),
                              allocate(((size_t)depth + 1) * fault->count * sizeof(double)),
                              (int64_t)depth};
        for (size_t each = 0; each < fault->count; each++)
            state->held[each] = start_of(rig, fault, each);
    }
    return true;
}

// NaN unless it is the same all through a case.
static double constant(const Rig *rig, const Formula *formula, const double *row)
{
    return formula_reads(formula, 0, rig->variables) ? NAN : formula_value(formula, row);
}

static bool check_sizes(const Rig *rig, const RigFault *fault, const double *row, Error *error)
{
    FaultKind kind = fault->plan->kind;
    double value = constant(rig, &fault->value, row);
    if ((kind == FAULT_DROPOUT || kind == FAULT_LOSS) && (value < 0 || value > 1))
        error_set(error, "the value of a %s is a chance, from 0 to 1", fault->plan->at.name);
    else if (kind == FAULT_NOISE && value < 0)
        error_set(error, "the value of noise is a standard deviation, so not below 0");
    else if (constant(rig, &fault->min, row) > constant(rig, &fault->max, row))
        error_set(error, "min is above max");
    else if (constant(rig, &fault->lasts, row) < 0)
        error_set(error, "`for` is below 0");
    else
        return true;
    return scenario_blame(rig->scenario, &fault->plan->at, "faults", error);
}

bool faults_check(const Rig *rig, Error *error)
{
    const Ranges *ranges = &rig->scenario->ranges;
    AUTO_FREE double *row = allocate(rig->names.count * sizeof(double));
    memcpy(row + rig->variables, rig->values, rig_variable_count(rig) * sizeof(double));
    bool ok = true;
    for (int end = 0; ok && end < 2; end++) {
        AUTO_JSON json_t *unused = json_object();
        Faults faults;
        for (size_t i = 0; i < ranges->count; i++)
            row[rig->variables + i] = end ? ranges->items[i].high : ranges->items[i].low;
        ok = faults_begin(&faults, rig, 0, row, error);
        faults_end(&faults, unused);
        EACH (fault, &rig->faults)
            ok = ok && check_sizes(rig, fault, row, error);
    }
    return ok;
}

// With `for`, it fires once, and then lasts that long whatever its condition does.
static bool is_due(const Faults *faults, const RigFault *fault, const FaultState *state)
{
    double step = (double)faults->step;
    if (!(step >= state->from && step < state->until) || state->lasts <= 0)
        return false;
    if (!isnan(state->lasts) && state->has_fired)
        return step < (double)state->began + state->lasts;
    return !fault->when.count || holds(formula_value(&fault->when, faults->row));
}

static void end_span(const Faults *faults, FaultState *state)
{
    if (state->span)
        json_object_set_new(state->span, "until", json_real(faults->row[AT_TIME]));
    state->span = NULL;
}

void faults_advance(Faults *faults, int64_t step, bool is_stopped)
{
    faults->step = step;
    for (size_t i = 0; i < faults->rig->faults.count; i++) {
        FaultState *state = &faults->states[i];
        bool was_active = state->is_active;
        const RigFault *fault = &faults->rig->faults.items[i];
        state->is_active =
            (!is_stopped || fault->site == AT_ACTUATOR) && is_due(faults, fault, state);
        state->active_steps +=
            state->is_active && (!faults->controller_has_failed || fault->site >= AT_ENTRY);
        if (was_active && !state->is_active)
            end_span(faults, state);
        if (was_active || !state->is_active)
            continue;
        state->began = step;
        state->has_fired = true;
        if (json_array_size(faults->spans) < MOST_MARKS)
            json_array_append_new(faults->spans,
                                  state->span = json_pack("{sI sf}", "fault", (json_int_t)i, "from",
                                                          faults->row[AT_TIME]));
    }
}

static double uniform(const Faults *faults, const FaultState *state, int which)
{
    return random_fraction(random_at(state->seed, (uint64_t)faults->step * 2 + (uint64_t)which));
}

static double normal(const Faults *faults, const FaultState *state)
{
    return sqrt(-2 * log(1 - uniform(faults, state, 0))) *
           cos(2 * M_PI * uniform(faults, state, 1));
}

static double *remembered(const RigFault *fault, const FaultState *state, int64_t step)
{
    return state->memory + (size_t)(step % (state->depth + 1)) * fault->count;
}

// Until the first command arrives an actuator has its start value, and a sensor its first reading.
static void delay(const RigFault *fault, FaultState *state, double *values)
{
    size_t size = fault->count * sizeof(double);
    int64_t then = state->kept - state->depth;
    memcpy(remembered(fault, state, state->kept++), values, size);
    if (state->is_active)
        memcpy(values,
               then < 0 && fault->site >= ON_WAY_OUT
                   ? state->held
                   : remembered(fault, state, then < 0 ? 0 : then),
               size);
}

// It loops what it recorded just before it began.
static void replay(const Faults *faults, const RigFault *fault, FaultState *state, double *value)
{
    if (!state->is_active || !state->kept)
        *remembered(fault, state, state->kept++) = *value;
    int64_t length = state->kept < state->depth ? state->kept : state->depth;
    if (state->is_active && length)
        *value = *remembered(fault, state,
                             state->kept - length + (faults->step - state->began) % length);
}

static double distorted(const Faults *faults, const RigFault *fault, const FaultState *state,
                        double given)
{
    double value = formula_value(&fault->value, faults->row);
    switch (fault->plan->kind) {
    case FAULT_NOISE:
        return given + value * normal(faults, state);
    case FAULT_BIAS:
        return given + value;
    case FAULT_DRIFT:
        return given + value * time_of_step(faults->rig->scenario, faults->step - state->began);
    case FAULT_FREEZE:
        return faults->step == state->began ? given : *state->held;
    case FAULT_DROPOUT:
        return uniform(faults, state, 0) >= value ? given : NAN;
    case FAULT_SATURATE:
        return fmin(fmax(given, formula_value(&fault->min, faults->row)),
                    formula_value(&fault->max, faults->row));
    case FAULT_STICK:
        return fault->value.count ? value : *state->held;
    default:
        return value;
    }
}

static bool apply(const Faults *faults, const RigFault *fault, FaultState *state, double *values)
{
    FaultKind kind = fault->plan->kind;
    if (kind == FAULT_LOSS)
        return !state->is_active ||
               uniform(faults, state, 0) >= formula_value(&fault->value, faults->row);
    if (kind == FAULT_DELAY)
        delay(fault, state, values);
    else if (kind == FAULT_REPLAY)
        replay(faults, fault, state, values);
    else if (state->is_active)
        *values = distorted(faults, fault, state, *values);
    memcpy(state->held, values, fault->count * sizeof(double));
    return true;
}

bool faults_apply(Faults *faults, FaultSite site, double *values)
{
    bool arrives = true;
    for (size_t i = 0; i < faults->rig->faults.count; i++) {
        const RigFault *fault = &faults->rig->faults.items[i];
        if (fault->site == site)
            arrives &= apply(faults, fault, &faults->states[i], values + fault->first);
    }
    return arrives;
}

void faults_end(Faults *faults, json_t *result)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < faults->rig->faults.count; i++) {
        FaultState *state = &faults->states[i];
        end_span(faults, state);
        json_array_append_new(steps, json_integer(state->active_steps));
        free(state->held);
        free(state->memory);
    }
    json_object_set_new(result, "fault_steps", steps);
    json_object_set_new(result, "fault_spans", faults->spans);
    free(faults->states);
}
