// Binds a scenario's formulas, faults and envelope.
#include <string.h>

#include "base/units.h"
#include "sim/rig.h"

bool rig_parse(const Rig *rig, const char *text, FormulaKind kind, const PlacedName *at,
               const char *key, Formula *formula, Error *error)
{
    return !text || formula_parse(text, &rig->names, kind, formula, error) ||
           scenario_blame(rig->scenario, at, key, error);
}

bool rig_assign(const Rig *rig, const Bindings *bindings, const char *key, const Strings *targets,
                const char *what, Assignments *assignments, Error *error)
{
    EACH (binding, bindings) {
        Assignment *assignment = APPEND(assignments);
        if (!names_find(targets, binding->at.name, what, &assignment->place, error) ||
            !(binding->text || fail(error, "write %s: VALUE", binding->at.name)))
            return scenario_blame(rig->scenario, &binding->at, key, error);
        if (!rig_parse(rig, binding->text, FORMULA_NUMBER, &binding->at, key, &assignment->formula,
                       error))
            return false;
    }
    return true;
}

bool rig_require_constant(const Rig *rig, const Formula *formula, Error *error)
{
    return !formula_reads(formula, 0, rig->variables) ||
           fail(error, "this is settled before the run, so it can use only `values` and `ranges`");
}

bool rig_bind_sight(Rig *rig, const Bindings *sensors, Sight *sight, Error *error)
{
    EACH (sensor, sensors) {
        AUTO_FREE char *itself = format("`%s`", sensor->at.name);
        strings_add(&sight->names, sensor->at.name);
        if (!rig_parse(rig, sensor->text ? sensor->text : itself, FORMULA_NUMBER, &sensor->at,
                       "sensors", &APPEND(&sight->sensors)->formula, error))
            return false;
    }
    return true;
}

// A duration such as 5m, or else a formula in seconds.
static bool parse_time(const Rig *rig, const FaultPlan *plan, const char *text, Formula *formula,
                       Error *error)
{
    int64_t duration;
    if (text && parse_duration(text, &duration, error)) {
        *APPEND(formula) = (Term){OP_NUMBER, .number = (double)duration / 1e9};
        return true;
    }
    return rig_parse(rig, text, FORMULA_NUMBER, &plan->at, "faults", formula, error) &&
           (rig_require_constant(rig, formula, error) ||
            scenario_blame(rig->scenario, &plan->at, "faults", error));
}

static bool find_site(const Rig *rig, RigFault *fault, Error *error)
{
    const FaultPlan *plan = fault->plan;
    fault->count = 1;
    if (plan->actuator) {
        fault->site = plan->kind == FAULT_INJECT ? AT_ENTRY : AT_ACTUATOR;
        return names_find(&rig->plant.inputs, plan->actuator, "input", &fault->first, error);
    }
    if (!rig->controller.plan)
        return fail(error, "without a controller, only an actuator can have a fault");
    if (plan->sensor)
        return names_find(&rig->controller.names, plan->sensor, "sensor", &fault->first, error);
    fault->site = plan->network == LINK_SENSORS ? ON_WAY_IN : ON_WAY_OUT;
    fault->count =
        plan->network == LINK_SENSORS ? rig->controller.names.count : rig->actuators.count;
    return true;
}

bool rig_bind_faults(Rig *rig, Error *error)
{
    EACH (plan, &rig->scenario->faults) {
        RigFault *fault = APPEND(&rig->faults);
        const PlacedName *at = &plan->at;
        fault->plan = plan;
        if (!find_site(rig, fault, error))
            return scenario_blame(rig->scenario, at, "faults", error);
        if (!(plan->kind == FAULT_DELAY || plan->kind == FAULT_REPLAY
                  ? parse_time(rig, plan, plan->value, &fault->value, error)
                  : rig_parse(rig, plan->value, FORMULA_NUMBER, at, "faults", &fault->value,
                              error)) ||
            !rig_parse(rig, plan->min, FORMULA_NUMBER, at, "faults", &fault->min, error) ||
            !rig_parse(rig, plan->max, FORMULA_NUMBER, at, "faults", &fault->max, error) ||
            !rig_parse(rig, plan->when, FORMULA_CONDITION, at, "faults", &fault->when, error) ||
            !parse_time(rig, plan, plan->from, &fault->from, error) ||
            !parse_time(rig, plan, plan->until, &fault->until, error) ||
            !parse_time(rig, plan, plan->lasts, &fault->lasts, error))
            return false;
    }
    return true;
}

// An actuator that kept its last command would be no safer than before.
static bool bind_takeover(Rig *rig, const Bindings *given, const char *key, Assignments *bound,
                          Error *error)
{
    if (!rig_assign(rig, given, key, &rig->plant.inputs, "input", bound, error))
        return false;
    for (size_t i = 0; given->count && i < rig->actuators.count; i++) {
        bool is_given = false;
        EACH (assignment, bound)
            is_given |= assignment->place == rig->actuator_places[i];
        if (!is_given) {
            error_set(error, "the actuator '%s' is missing; give it a value",
                      rig->actuators.items[i]);
            return scenario_blame(rig->scenario, &given->items->at, key, error);
        }
    }
    return true;
}

static bool bind_fallback(Rig *rig, const ControllerPlan *plan, Error *error)
{
    if (plan->inputs.count)
        return bind_takeover(rig, &plan->inputs, "fallback", &rig->fallback_inputs, error);
    rig->fallback.plan = plan;
    return rig_bind_sight(rig,
                          plan->sensors.count ? &plan->sensors : &rig->controller.plan->sensors,
                          &rig->fallback, error);
}

bool rig_bind_envelope(Rig *rig, Error *error)
{
    const EnvelopePlan *envelope = rig->scenario->envelope.items;
    size_t place;
    if (!envelope)
        return true;
    EACH (limit, &envelope->limits) {
        if (!names_find(&rig->plant.inputs, limit->at.name, "input", &place, error))
            return scenario_blame(rig->scenario, &limit->at, "limits", error);
        rig->limits[place] = limit;
    }
    EACH (plan, &envelope->guards) {
        RigGuard *guard = APPEND(&rig->guards);
        guard->plan = plan;
        if (!rig_parse(rig, plan->at.name, FORMULA_CONDITION, &plan->at, "guards", &guard->when,
                       error) ||
            !rig_parse(rig, plan->release, FORMULA_CONDITION, &plan->at, "guards", &guard->release,
                       error))
            return false;
    }
    return bind_takeover(rig, &envelope->safe, "safe", &rig->safe, error) &&
           (!envelope->fallback.count || bind_fallback(rig, envelope->fallback.items, error));
}
