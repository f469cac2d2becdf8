#include "sim/cockpit.h"

#include <string.h>

#include "base/clock.h"
#include "sim/outcome.h"

#define MOST_OVERRUNS 0.05

void cockpit_begin(Cockpit *cockpit, const Rig *rig, double *row)
{
    *cockpit = (Cockpit){rig, row};
    pilot_begin(&cockpit->controller, rig, &rig->controller, ROLE_CONTROLLER);
    pilot_begin(&cockpit->fallback, rig, &rig->fallback, ROLE_FALLBACK);
    memcpy(cockpit->received, cockpit->controller.commands, sizeof cockpit->received);
    if (rig->scenario->mode == MODE_REAL_TIME) {
        cockpit->pace = allocate(sizeof(Pace));
        *cockpit->pace = (Pace){monotonic_now(), rig->scenario->step};
    }
}

// A late answer is timed as it comes, and counts from this step on.
void cockpit_await(Cockpit *cockpit, int64_t step, bool is_stopped)
{
    Pace *pace = cockpit->pace;
    if (!pace)
        return;
    double *timing = cockpit->row + cockpit->rig->timing, time = cockpit->row[AT_TIME];
    int64_t due = pace->origin + step * pace->step;
    timing[0] = timing[1] = NAN;
    if (is_stopped)
        return;
    if (pilot_hear(&cockpit->controller, time, due)) {
        spread_add(&pace->latency, cockpit->controller.latency);
        timing[0] = (double)cockpit->controller.latency / 1e9;
    }
    pilot_hear(&cockpit->fallback, time, due);
    timing[1] = (double)pace_await(pace, cockpit->rig->desk->board, step) / 1e9;
}

static void sense(const Cockpit *cockpit, const Sight *sight, double *values)
{
    for (size_t i = 0; i < sight->sensors.count; i++)
        values[i] = formula_value(&sight->sensors.items[i].formula, cockpit->row);
}

// The fallback follows along at every step, so that it is ready.
static void tell_both(Cockpit *cockpit, Faults *faults)
{
    const Rig *rig = cockpit->rig;
    double values[MOST_PLANT_SIGNALS], *row = cockpit->row;
    sense(cockpit, &rig->controller, values);
    faults_apply(faults, AT_SENSOR, values);
    if (faults_apply(faults, ON_WAY_IN, values) &&
        (!cockpit->controller.asked_at || cockpit->controller.has_failed)) {
        memcpy(row + rig->seen, values, rig->controller.names.count * sizeof(double));
        pilot_tell(&cockpit->controller, row[AT_TIME], values);
    }
    if (!rig->fallback.plan)
        return;
    sense(cockpit, &rig->fallback, values);
    pilot_tell(&cockpit->fallback, row[AT_TIME], values);
}

static bool is_starting(const Pilot *pilot)
{
    return pilot->asked_at && !pilot->has_answered && !pilot->has_failed;
}

// The clock stands still for a first answer, which takes a program's start-up.
static void hear_in_time(Cockpit *cockpit, int64_t began)
{
    Pace *pace = cockpit->pace;
    Pilot *controller = &cockpit->controller, *fallback = &cockpit->fallback;
    int64_t allowed =
        controller->sight->plan->deadline ? controller->sight->plan->deadline : pace->step;
    bool starts = is_starting(controller) || is_starting(fallback);
    bool was_asked = controller->asked_at && !controller->has_failed;
    bool is_heard = pilot_hear(controller, cockpit->row[AT_TIME], began + allowed);
    pilot_hear(fallback, cockpit->row[AT_TIME], began + allowed);
    if (starts) {
        pace->origin += monotonic_now() - began;
        return;
    }
    if (is_heard) {
        spread_add(&pace->latency, controller->latency);
        cockpit->row[cockpit->rig->timing] = (double)controller->latency / 1e9;
    }
    pace->deadlines += was_asked;
    pace->missed += was_asked && (controller->asked_at || controller->latency > allowed);
    pace->fallback_missed +=
        cockpit->row[AT_ENVELOPE] == WITH_FALLBACK && fallback->asked_at && !fallback->has_failed;
}

void cockpit_consult(Cockpit *cockpit, Faults *faults)
{
    size_t size = cockpit->rig->actuators.count * sizeof(double);
    double commands[MOST_PLANT_SIGNALS];
    int64_t began = cockpit->pace ? monotonic_now() : 0;
    tell_both(cockpit, faults);
    if (cockpit->pace) {
        hear_in_time(cockpit, began);
    } else {
        pilot_hear(&cockpit->controller, cockpit->row[AT_TIME], 0);
        pilot_hear(&cockpit->fallback, cockpit->row[AT_TIME], 0);
    }
    memcpy(cockpit->row + cockpit->rig->asked, cockpit->controller.commands, size);
    memcpy(commands, cockpit->controller.commands, size);
    if (faults_apply(faults, ON_WAY_OUT, commands))
        memcpy(cockpit->received, commands, size);
}

bool cockpit_end(Cockpit *cockpit, bool is_last, Error *error)
{
    Pilot *pilots[] = {&cockpit->controller, &cockpit->fallback};
    bool ok = true;
    for (size_t i = 0; i < COUNT(pilots); i++) {
        pilot_end(pilots[i], cockpit->row[AT_TIME], is_last);
        if (pilots[i]->has_failed && pilots[i]->failure.code == PEER_NEVER_RAN)
            ok = fail(error, "%s", pilots[i]->failure.text);
    }
    return ok;
}

static void judge_timing(const Cockpit *cockpit, json_t *result)
{
    const Pace *pace = cockpit->pace;
    const ControllerPlan *plan = cockpit->rig->controller.plan;
    json_object_set_new(result, "timing", pace_describe(pace));
    if (plan && plan->max_missed.is_set &&
        (double)pace->missed > plan->max_missed.value * (double)pace->deadlines)
        verdict_lower(result, VERDICT_FAIL, "the controller missed %ld of %ld deadlines",
                      (long)pace->missed, (long)pace->deadlines);
    if (plan && plan->max_missed.is_set &&
        (double)pace->fallback_missed > plan->max_missed.value * (double)pace->jitter.total)
        verdict_lower(result, VERDICT_FAIL,
                      "the fallback missed %ld deadlines while it had the authority",
                      (long)pace->fallback_missed);
    if ((double)pace->overruns > MOST_OVERRUNS * (double)pace->jitter.total)
        verdict_lower(result, VERDICT_INCONCLUSIVE,
                      "%ld of %ld steps began over a step late: the plant or this host is too slow",
                      (long)pace->overruns, (long)pace->jitter.total);
}

void cockpit_judge(const Cockpit *cockpit, bool was_attended, json_t *result)
{
    const Pilot *controller = &cockpit->controller;
    const ControllerPlan *plan = cockpit->rig->controller.plan;
    if (controller->has_failed) {
        json_object_set_new(result, "controller_failure", json_text(controller->failure.text));
        verdict_lower(result,
                      !plan->may_fail || !was_attended ? VERDICT_FAIL
                      : controller->has_answered       ? VERDICT_PASS
                                                       : VERDICT_INCONCLUSIVE,
                      "%s", controller->failure.text);
    } else if (plan && !controller->has_answered) {
        verdict_lower(result, VERDICT_INCONCLUSIVE, "no sensors ever reached the controller");
    }
    if (cockpit->fallback.has_failed)
        verdict_lower(result, VERDICT_FAIL, "%s", cockpit->fallback.failure.text);
    if (cockpit->pace)
        judge_timing(cockpit, result);
}
