#include "sim/conductor.h"

#include <string.h>

#include "record/parcel.h"
#include "sim/faults.h"
#include "sim/outcome.h"
#include "sim/play.h"
#include "sim/sweep.h"
#include "sim/twin/transfer.h"
#include "sim/twin/twin.h"

static json_t *describe_fault(const FaultPlan *plan)
{
    AUTO_FREE char *link = choice_name(LINKS, plan->network),
                   *kind = choice_name(FAULT_KINDS, (int)plan->kind);
    return json_pack("{ss ss ss ss*}", "kind", kind, "site",
                     plan->sensor     ? "sensor"
                     : plan->actuator ? "actuator"
                                      : "network",
                     "target",
                     plan->sensor     ? plan->sensor
                     : plan->actuator ? plan->actuator
                                      : link,
                     "value", plan->value);
}

// The parameters are those that differ from its defaults, in a case in the middle of the ranges.
static json_t *describe_plant(const Rig *rig)
{
    const Plant *plant = &rig->plant;
    AUTO_FREE double *values = rig_parameters(rig, rig->values);
    json_t *parameters = json_object();
    for (size_t i = 0; i < plant->parameters.count; i++)
        if (!isnan(values[i]) && values[i] != plant->defaults[i])
            json_object_set_new(parameters, plant->parameters.items[i], json_measure(values[i]));
    json_t *described =
        json_pack("{so so so}", "inputs", json_from_texts(&plant->inputs), "outputs",
                  json_from_texts(&plant->outputs), "parameters", parameters);
    for (const char *const *key = (const char *const[]){"name", "fmi", "tool", NULL}; *key; key++)
        if (*json_text_at(plant->hello, *key) && strlen(json_text_at(plant->hello, *key)) < 200)
            json_object_set(described, *key, json_at(plant->hello, *key));
    return described;
}

// Of the parameters that any case gave another value than that.
static json_t *describe_spans(const Rig *rig)
{
    AUTO_FREE double *middles = rig_parameters(rig, rig->values);
    json_t *spans = json_object();
    for (size_t i = 0; i < rig->plant.parameters.count; i++)
        if (rig->spans[i].low < middles[i] || rig->spans[i].high > middles[i])
            json_object_set_new(spans, rig->plant.parameters.items[i],
                                json_pack("{so so so}", "low", json_measure(rig->spans[i].low),
                                          "middle", json_measure(middles[i]), "high",
                                          json_measure(rig->spans[i].high)));
    return spans;
}

static void describe_rig(const Rig *rig, json_t *result)
{
    const Scenario *scenario = rig->scenario;
    const ControllerPlan *controller = rig->controller.plan;
    json_t *faults = json_array();
    EACH (fault, &scenario->faults)
        json_array_append_new(faults, describe_fault(fault));
    json_object_update_new(
        result,
        json_pack("{ss* ss sf sf sI so so so}", "name", scenario->name, "mode",
                  scenario->mode == MODE_REAL_TIME ? "real-time" : "lock-step", "step",
                  time_of_step(scenario, 1), "duration", time_of_step(scenario, rig->steps), "seed",
                  (json_int_t)scenario->seed, "plant", describe_plant(rig), "faults", faults,
                  "columns", json_from_texts(&(Strings){rig->names.items, rig->variables})));
    if (controller)
        json_object_set_new(
            result, "controller",
            json_pack(
                "{ss so so so}", "protocol",
                controller->protocol == PROTOCOL_MODBUS ? "modbus" : "lines", "sensors",
                json_from_texts(&rig->controller.names), "actuators",
                json_from_texts(&rig->actuators), "max_missed",
                json_measure(controller->max_missed.is_set ? controller->max_missed.value : NAN)));
    EACH (envelope, &scenario->envelope)
        json_object_set_new(result, "envelope",
                            json_pack("{sI sI sb sb}", "limits", (json_int_t)envelope->limits.count,
                                      "guards", (json_int_t)envelope->guards.count, "fallback",
                                      envelope->fallback.count > 0, "safe",
                                      envelope->safe.count > 0));
}

// The whole has the worst of its parts' verdicts. With one part it has that one's digest.
static bool add_part(json_t *result, const char *key, json_t *part)
{
    if (!part)
        return false;
    AUTO_FREE char *both =
        format("%s%s", json_text_at(result, "trace_digest"), json_text_at(part, "trace_digest"));
    json_object_set_new(
        result, "trace_digest",
        json_string(json_at(result, "trace_digest") ? sha256_bytes(both, strlen(both)).hex : both));
    EACH_JSON (reason, json_at(part, "reasons"))
        verdict_lower(result, verdict_at(part), "%s", json_string_value(reason));
    return json_object_set_new(result, key, part) == 0;
}

static json_t *show_case(Rig *rig, uint64_t seed, const double *values, Error *error)
{
    rig->desk->board->done = 0;
    rig->desk->board->total = rig->steps + 1;
    json_t *shown = loop_play(rig, (Setup){seed, values, true}, error);
    EACH_JSON (step, json_at(shown, "interventions"))
        desk_event(rig->desk, "envelope", json_deep_copy(step), NULL);
    return shown;
}

// In fresh sandboxes, so that it shows whether the worst case's scenario will replay.
static bool replay_worst(Rig *rig, json_t *result, Error *error)
{
    json_t *sweep = json_at(result, "sweep"), *worst = json_at(sweep, "worst");
    if (!json_is_object(worst) || rig->desk->board->is_stopping)
        return true;
    AUTO_FREE double *values = sweep_values(rig, worst);
    plant_close(&rig->plant);
    json_t *shown = show_case(rig, (uint64_t)json_number_at(worst, "seed"), values, error);
    json_object_set_new(
        sweep, "replayed",
        json_boolean(json_equal(json_at(shown, "trace_digest"), json_at(worst, "trace_digest"))));
    bool allows_some = json_measure_at(sweep, "max_failure_rate") > 0;
    if (shown && verdict_at(shown) != VERDICT_PASS && verdict_at(shown) != verdict_at(worst))
        verdict_lower(result, allows_some ? VERDICT_INCONCLUSIVE : verdict_at(shown),
                      "when its worst case was played again, %s",
                      json_string_value(json_array_get(json_at(shown, "reasons"), 0)));
    return json_object_set_new(result, "case", shown) == 0;
}

static bool play_loop(Rig *rig, json_t *result, Error *error)
{
    const Scenario *scenario = rig->scenario;
    if (scenario->transfer.count && !add_part(result, "transfer", transfer_study(rig, error)))
        return false;
    if (scenario->sweep.count || scenario->search.count)
        return add_part(result, "sweep", sweep_play(rig, error)) &&
               replay_worst(rig, result, error);
    return add_part(result, "case", show_case(rig, (uint64_t)scenario->seed, rig->values, error));
}

static bool begin(const Rig *rig, Error *error)
{
    AUTO_JSON json_t *answer =
        desk_ask(rig->desk,
                 json_pack("{ss so}", "do", "begin", "actuators", json_from_texts(&rig->actuators)),
                 NULL, error);
    return answer;
}

static bool study(Rig *rig, bool follows, json_t *result, Error *error)
{
    const Scenario *scenario = rig->scenario;
    bool ok = faults_check(rig, error) && twin_bind(rig, error) && transfer_bind(rig, error) &&
              begin(rig, error) &&
              (!scenario->twin.count || add_part(result, "twin", twin_study(rig, follows, error)));
    describe_rig(rig, result);
    return ok && (!scenario->has_loop || follows || play_loop(rig, result, error)) &&
           json_object_set_new(json_at(result, "plant"), "spans", describe_spans(rig)) == 0;
}

void conduct(const Scenario *scenario, Desk *desk, bool follows)
{
    AUTO_FREE Rig *rig = allocate(sizeof *rig);
    AUTO_JSON json_t *result = outcome_create();
    Error error = {0};
    bool ok = rig_build(rig, scenario, desk, &error) && study(rig, follows, result, &error);
    if (desk->board->is_stopping && !follows && verdict_at(result) == VERDICT_PASS)
        verdict_lower(result, VERDICT_INCONCLUSIVE, "a person stopped it");
    rig_free(rig);
    parcel_send(desk->channel,
                ok ? json_pack("{ss sO}", "do", "end", "result", result)
                   : json_pack("{ss so}", "do", "end", "error", json_text(error.text)),
                NULL);
}
