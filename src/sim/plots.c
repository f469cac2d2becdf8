// A trace, thinned for a page. Each point has the least and the greatest of its rows, so that no
// peak is lost.
#include <string.h>

#include "sim/outcome.h"
#include "sim/play.h"
#include "sim/present.h"

enum {
    POINTS = 300,
    DIGITS = 5, // of what varies
    MOST_DIGITS = 15,
};

typedef struct {
    size_t place;
    double low[POINTS], high[POINTS];
} Plot;

typedef struct {
    int64_t rows, points;
    LIST(Plot) plots;
} Plotting;

static void see_row(int64_t step, const double *row, void *context)
{
    Plotting *plotting = context;
    int64_t point = step * plotting->points / plotting->rows;
    EACH (plot, &plotting->plots) {
        double value = row[plot->place];
        plot->low[point] = value < plot->low[point] ? value : plot->low[point];
        plot->high[point] = value > plot->high[point] ? value : plot->high[point];
    }
}

static void add_plot(Plotting *plotting, size_t place)
{
    EACH (plot, &plotting->plots)
        if (plot->place == place)
            return;
    if (plotting->plots.count == MOST_PLOTS)
        return;
    Plot *plot = APPEND(&plotting->plots);
    plot->place = place;
    for (size_t i = 0; i < POINTS; i++)
        plot->high[i] = -(plot->low[i] = INFINITY);
}

// What the controller saw of a signal, or asked of an input, is drawn with that.
static const char *companion_of(const Rig *rig, size_t place)
{
    if (place < rig->seen || place >= rig->timing)
        return NULL;
    if (place >= rig->asked)
        return rig->actuators.items[place - rig->asked];
    const Formula *formula = &rig->controller.sensors.items[place - rig->seen].formula;
    return formula->count == 1 && formula->items->op == OP_SIGNAL
               ? rig->names.items[formula->items->of[0]]
               : NULL;
}

static void add_with_companions(const Rig *rig, Plotting *plotting, size_t place)
{
    add_plot(plotting, place);
    for (size_t other = rig->seen; other < rig->timing; other++)
        if (strcmp(companion_of(rig, other) ?: "", rig->names.items[place]) == 0)
            add_plot(plotting, other);
}

static void add_sensor(const Rig *rig, Plotting *plotting, size_t sensor)
{
    if (companion_of(rig, rig->seen + sensor))
        add_with_companions(rig, plotting,
                            rig->controller.sensors.items[sensor].formula.items->of[0]);
    add_plot(plotting, rig->seen + sensor);
}

static void choose_plots(const Rig *rig, Plotting *plotting)
{
    for (size_t place = rig->outputs; place < rig->variables; place++)
        EACH (requirement, &rig->requirements)
            if (formula_reads(&requirement->formula, place, place + 1))
                add_with_companions(rig, plotting, place);
    EACH (fault, &rig->faults)
        if (fault->site == AT_SENSOR)
            add_sensor(rig, plotting, fault->first);
    for (size_t i = 0; i < rig->actuators.count; i++)
        add_with_companions(rig, plotting, rig->inputs + rig->actuator_places[i]);
    for (size_t place = rig->outputs; place < rig->variables; place++)
        add_with_companions(rig, plotting, place);
}

// A signal far from zero needs more, or its changes would be rounded away.
static int digits_of(const Plot *plot)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < POINTS; i++) {
        low = isfinite(plot->low[i]) ? fmin(low, plot->low[i]) : low;
        high = isfinite(plot->high[i]) ? fmax(high, plot->high[i]) : high;
    }
    double more = high > low ? log10(fmax(fabs(low), fabs(high)) / (high - low)) : 0;
    return (int)fmin(DIGITS + fmax(more, 0), MOST_DIGITS);
}

static json_t *numbers(const double *values, int64_t count, int digits)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(array, json_measure(rounded(values[i], digits)));
    return array;
}

static void add_limit(json_t *limits, const char *kind, const char *name, double value)
{
    if (isfinite(value))
        json_array_append_new(
            limits, json_pack("{ss so sf}", "kind", kind, "name", json_text(name), "value", value));
}

// Where the signal, or its magnitude, is compared with a constant. `row` has only the variables.
static void add_bounds(json_t *limits, const Formula *formula, size_t place, const double *row,
                       const char *kind, const char *name)
{
    double values[MOST_TERMS];
    for (size_t i = 0; i < formula->count; i++) {
        const Term *term = &formula->items[i];
        values[i] = term->looks_ahead ? NAN : term_value(term, values, row);
        for (int side = 0; (term->op == OP_BELOW || term->op == OP_AT_MOST) && side < 2; side++) {
            const Term *own = &formula->items[term->of[side]];
            bool is_magnitude = own->of_one == fabs;
            own = is_magnitude ? &formula->items[own->of[0]] : own;
            if (own->op != OP_SIGNAL || own->of[0] != place)
                continue;
            add_limit(limits, kind, name, values[term->of[!side]]);
            add_limit(limits, kind, name, is_magnitude ? -values[term->of[!side]] : NAN);
        }
    }
}

static json_t *limits_of(const Rig *rig, size_t place, const double *row)
{
    json_t *limits = json_array();
    for (size_t i = 0; i < rig->requirements.count; i++)
        add_bounds(limits, &rig->requirements.items[i].formula, place, row, "requirement",
                   rig->scenario->requirements.items[i].at.name);
    EACH (guard, &rig->guards) {
        size_t first = json_array_size(limits);
        add_bounds(limits, &guard->when, place, row, "guard", guard->plan->at.name);
        for (size_t i = first; i < json_array_size(limits); i++)
            json_object_set_new(
                json_array_get(limits, i), "then",
                json_string(guard->plan->then == GUARD_STOPS ? "stop" : "fallback"));
    }
    const LimitPlan *limit =
        place >= rig->inputs && place < rig->references ? rig->limits[place - rig->inputs] : NULL;
    add_limit(limits, "limit", "min", limit && limit->min.is_set ? limit->min.value : NAN);
    add_limit(limits, "limit", "max", limit && limit->max.is_set ? limit->max.value : NAN);
    return limits;
}

// The places, among the requirements, of those that read it.
static json_t *readers_of(const Rig *rig, size_t place)
{
    json_t *readers = json_array();
    for (size_t i = 0; i < rig->requirements.count; i++)
        if (formula_reads(&rig->requirements.items[i].formula, place, place + 1))
            json_array_append_new(readers, json_integer((json_int_t)i));
    return readers;
}

static json_t *describe_plot(const Rig *rig, const Plotting *plotting, const Plot *plot,
                             const double *row)
{
    size_t place = plot->place;
    int digits = digits_of(plot);
    bool is_command = (place >= rig->inputs && place < rig->references) ||
                      (place >= rig->asked && place < rig->timing);
    return json_pack(
        "{ss ss* sb so so* so so}", "name", rig->names.items[place], "of", companion_of(rig, place),
        "held", is_command, "low", numbers(plot->low, plotting->points, digits), "high",
        plotting->points < plotting->rows ? numbers(plot->high, plotting->points, digits) : NULL,
        "limits", limits_of(rig, place, row), "requirements", readers_of(rig, place));
}

json_t *plots_of(const Rig *rig, const Trace *trace, const double *values, Error *error)
{
    Plotting plotting = {trace->rows, trace->rows < POINTS ? trace->rows : POINTS};
    AUTO_FREE double *row = allocate(rig->names.count * sizeof(double));
    for (size_t i = 0; i < rig->names.count; i++)
        row[i] = i < rig->variables ? NAN : values[i - rig->variables];
    choose_plots(rig, &plotting);
    json_t *signals = trace_each(trace, false, see_row, &plotting, error) ? json_array() : NULL;
    EACH (plot, &plotting.plots)
        json_array_append_new(signals, describe_plot(rig, &plotting, plot, row));
    free(plotting.plots.items);
    return json_pack("{sf sI so}", "until",
                     time_of_step(rig->scenario, trace->rows ? trace->rows - 1 : 0), "left_out",
                     (json_int_t)(rig->variables - rig->outputs - plotting.plots.count), "signals",
                     signals);
}
