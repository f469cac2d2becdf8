#include "sim/envelope.h"

#include <string.h>

#include "sim/faults.h"

void envelope_begin(Envelope *envelope, const Rig *rig, double *row)
{
    *envelope = (Envelope){rig, row, .interventions = json_array()};
    memcpy(envelope->last, rig->plant.starts, sizeof envelope->last);
}

// However often it limits a command, there is room for the first changes of authority.
static void note(Envelope *envelope, const char *action, const char *by, const char *reason)
{
    size_t room = strcmp(action, "limit") == 0 ? MOST_MARKS / 2 : MOST_MARKS;
    envelope->count++;
    if (json_array_size(envelope->interventions) < room || strcmp(action, "stop") == 0)
        json_array_append_new(envelope->interventions,
                              json_pack("{sf ss ss so}", "at", envelope->row[AT_TIME], "action",
                                        action, "by", by, "reason", json_text(reason)));
}

typedef struct {
    Authority authority;
    const char *by, *reason;
} Demand;

// A condition that cannot be told, as on a sensor that dropped out, trips its guard.
static Demand ask_guards(Envelope *envelope)
{
    Demand demand = {WITH_CONTROLLER, "guard", "no guard holds it any longer"};
    for (size_t i = 0; i < envelope->rig->guards.count; i++) {
        const RigGuard *guard = &envelope->rig->guards.items[i];
        bool *is_tripped = &envelope->is_tripped[i];
        *is_tripped = !holds(-formula_value(&guard->when, envelope->row)) ||
                      (*is_tripped && !holds(formula_value(&guard->release, envelope->row)));
        Authority wanted = guard->plan->then == GUARD_STOPS ? STOPPED : WITH_FALLBACK;
        if (*is_tripped && wanted > demand.authority)
            demand = (Demand){wanted, "guard", guard->plan->at.name};
    }
    return demand;
}

static void assign(const Envelope *envelope, const Assignments *assignments, double *commands)
{
    EACH (assignment, assignments)
        commands[assignment->place] = formula_value(&assignment->formula, envelope->row);
}

static bool fall_back(const Envelope *envelope, Situation situation, double *commands)
{
    const Rig *rig = envelope->rig;
    bool is_sound = situation.fallback || rig->fallback_inputs.count;
    assign(envelope, &rig->fallback_inputs, commands);
    for (size_t i = 0; i < rig->actuators.count; i++) {
        double *command = &commands[rig->actuator_places[i]];
        *command = situation.fallback ? situation.fallback[i] : *command;
        is_sound &= !!isfinite(*command);
    }
    return is_sound;
}

static Demand decide(Envelope *envelope, Situation situation, double *commands)
{
    if (situation.person_stops)
        return (Demand){STOPPED, "person", "a person stopped it"};
    Demand demand = ask_guards(envelope);
    if (situation.controller_has_failed && demand.authority == WITH_CONTROLLER)
        demand = (Demand){WITH_FALLBACK, "watchdog", "the controller failed"};
    if (demand.authority != WITH_FALLBACK || fall_back(envelope, situation, commands))
        return demand;
    envelope->formulas_failed = envelope->rig->fallback_inputs.count;
    return (Demand){STOPPED, "watchdog",
                    scenario_fallback(envelope->rig->scenario) ? "the fallback failed"
                                                               : demand.reason};
}

static double limited(const LimitPlan *limit, double command, double last, double step)
{
    if (limit->rate.is_set)
        command =
            fmin(fmax(command, last - limit->rate.value * step), last + limit->rate.value * step);
    command = limit->max.is_set ? fmin(command, limit->max.value) : command;
    return limit->min.is_set ? fmax(command, limit->min.value) : command;
}

static void apply_limits(Envelope *envelope, double *commands)
{
    const Rig *rig = envelope->rig;
    bool is_any_limited = false;
    for (size_t i = 0; i < rig->plant.inputs.count; i++) {
        if (!rig->limits[i] || isnan(commands[i]))
            continue;
        double allowed =
            limited(rig->limits[i], commands[i], envelope->last[i], time_of_step(rig->scenario, 1));
        bool is_limited = allowed != commands[i];
        if (is_limited && !envelope->was_limited[i])
            note(envelope, "limit", "limit", rig->plant.inputs.items[i]);
        is_any_limited |= envelope->was_limited[i] = is_limited;
        envelope->last[i] = commands[i] = allowed;
    }
    envelope->limited_steps += is_any_limited;
}

bool envelope_apply(Envelope *envelope, Situation situation, double *commands)
{
    static const char *const actions[] = {"release", "fallback", "stop"};
    const Rig *rig = envelope->rig;
    Demand demand =
        envelope->authority == STOPPED ? (Demand){STOPPED} : decide(envelope, situation, commands);
    if (demand.authority == STOPPED && !rig->safe.count)
        return false;
    if (demand.authority != envelope->authority)
        note(envelope, actions[demand.authority], demand.by, demand.reason);
    envelope->row[AT_ENVELOPE] = envelope->authority = demand.authority;
    envelope->steps[demand.authority]++;
    if (demand.authority == STOPPED)
        assign(envelope, &rig->safe, commands);
    else
        apply_limits(envelope, commands);
    return true;
}

void envelope_end(Envelope *envelope, json_t *result)
{
    json_object_set_new(result, "interventions", envelope->interventions);
    json_object_set_new(result, "envelope",
                        json_pack("{sI sI sI sI}", "interventions", (json_int_t)envelope->count,
                                  "limited_steps", (json_int_t)envelope->limited_steps,
                                  "fallback_steps", (json_int_t)envelope->steps[WITH_FALLBACK],
                                  "stopped_steps", (json_int_t)envelope->steps[STOPPED]));
}
