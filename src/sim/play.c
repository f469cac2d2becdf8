// At each step: outputs, sensors and their faults, the controller, the network, injected commands,
// the envelope, the actuators' faults, and then the plant.
#include "sim/play.h"

#include <string.h>

#include "base/clock.h"
#include "sim/envelope.h"
#include "sim/faults.h"
#include "sim/outcome.h"
#include "sim/pace.h"
#include "sim/pilot.h"

#define MOST_OVERRUNS 0.05
enum {
    VALUES_AHEAD = 8192
};

typedef enum {
    GOING,
    ENDED, // at its duration
    PLANT_IS_DONE,
    CUT_SHORT,  // and `cut` says why
    UNATTENDED, // the controller failed, and nothing could take over
} Progress;

typedef struct {
    Rig *rig;
    Setup setup;
    double *row;
    double outputs[MOST_PLANT_SIGNALS], commands[MOST_PLANT_SIGNALS];
    double received[MOST_PLANT_SIGNALS]; // from the controller
    Faults faults;
    Envelope envelope;
    Pilot controller, fallback;
    Pace *pace; // NULL in lock-step
    Trace trace;
    Progress progress;
    Error cut;
} Play;

static void sense(const Play *play, const Sight *sight, double *values)
{
    for (size_t i = 0; i < sight->sensors.count; i++)
        values[i] = formula_value(&sight->sensors.items[i].formula, play->row);
}

// The clock starts with the first answer, which takes a program's start-up.
static void note_timing(Play *play, bool was_running, bool is_heard, int64_t began)
{
    Pace *pace = play->pace;
    const Pilot *pilot = &play->controller;
    int64_t allowed = pilot->sight->plan->deadline ? pilot->sight->plan->deadline : pace->step;
    play->row[play->rig->timing] = is_heard && was_running ? (double)pilot->latency / 1e9 : NAN;
    if (!was_running) {
        pace->origin += monotonic_now() - began;
        return;
    }
    if (is_heard)
        spread_add(&pace->latency, pilot->latency);
    pace->deadlines += is_heard || pilot->asked_at;
    pace->missed += is_heard ? pilot->latency > allowed : pilot->asked_at > 0;
}

static void hear_controller(Play *play, int64_t began)
{
    Pilot *pilot = &play->controller;
    int64_t allowed =
        pilot->sight->plan->deadline ? pilot->sight->plan->deadline : play->rig->scenario->step;
    bool was_running = pilot->has_answered;
    bool is_heard = pilot_hear(pilot, play->row[AT_TIME], play->pace ? began + allowed : 0);
    if (play->pace && !pilot->has_failed)
        note_timing(play, was_running, is_heard, began);
}

// The fallback follows along at every step, so that it is ready.
static void consult_fallback(Play *play, int64_t began)
{
    double sensors[MOST_PLANT_SIGNALS];
    Pilot *pilot = &play->fallback;
    bool was_running = pilot->has_answered;
    sense(play, pilot->sight, sensors);
    pilot_tell(pilot, play->row[AT_TIME], sensors);
    pilot_hear(pilot, play->row[AT_TIME], play->pace ? began + play->pace->step : 0);
    if (play->pace && !was_running && !pilot->has_failed)
        play->pace->origin += monotonic_now() - began;
}

static void consult(Play *play)
{
    const Rig *rig = play->rig;
    size_t size = rig->actuators.count * sizeof(double);
    double values[MOST_PLANT_SIGNALS];
    if (rig->fallback.plan)
        consult_fallback(play, play->pace ? monotonic_now() : 0);
    int64_t began = play->pace ? monotonic_now() : 0;
    sense(play, &rig->controller, values);
    faults_apply(&play->faults, AT_SENSOR, values);
    if (faults_apply(&play->faults, ON_WAY_IN, values) && !play->controller.asked_at) {
        memcpy(play->row + rig->seen, values, rig->controller.names.count * sizeof(double));
        pilot_tell(&play->controller, play->row[AT_TIME], values);
    }
    hear_controller(play, began);
    memcpy(play->row + rig->asked, play->controller.commands, size);
    memcpy(values, play->controller.commands, size);
    if (faults_apply(&play->faults, ON_WAY_OUT, values))
        memcpy(play->received, values, size);
}

static bool are_numbers(Play *play)
{
    const Strings *names = &play->rig->plant.inputs;
    for (size_t i = 0; i < names->count; i++)
        if (!isfinite(play->commands[i]))
            return fail(&play->cut, "at %.9g s a formula gave the input %s no number",
                        play->row[AT_TIME], names->items[i]);
    return true;
}

static Progress decide(Play *play, int64_t step)
{
    const Rig *rig = play->rig;
    double *row = play->row, *commands = play->commands;
    bool is_stopped = play->envelope.authority == STOPPED;
    row[AT_TIME] = time_of_step(rig->scenario, step);
    if (play->pace && !is_stopped)
        row[rig->timing + 1] = (double)pace_await(play->pace, rig->desk->board, step) / 1e9;
    EACH (reference, &rig->reference_formulas)
        row[rig->references + reference->place] = formula_value(&reference->formula, row);
    faults_advance(&play->faults, step);
    memcpy(commands, rig->plant.starts, rig->plant.inputs.count * sizeof(double));
    EACH (input, &rig->schedule)
        commands[input->place] = formula_value(&input->formula, row);
    if (rig->controller.plan && !is_stopped && !rig->desk->board->is_stopping)
        consult(play);
    for (size_t i = 0; i < rig->actuators.count; i++)
        commands[rig->actuator_places[i]] = play->received[i];
    faults_apply(&play->faults, AT_ENTRY, commands);
    Situation situation = {
        play->controller.has_failed,
        rig->fallback.plan && !play->fallback.has_failed ? play->fallback.commands : NULL,
        rig->desk->board->is_stopping};
    bool is_attended = envelope_apply(&play->envelope, situation, commands);
    faults_apply(&play->faults, AT_ACTUATOR, commands);
    if (situation.person_stops)
        error_set(&play->cut, "at %.9g s a person stopped it", row[AT_TIME]);
    if (!is_attended || !are_numbers(play))
        return is_attended || situation.person_stops ? CUT_SHORT : UNATTENDED;
    memcpy(row + rig->inputs, commands, rig->plant.inputs.count * sizeof(double));
    if (step < rig->steps)
        plant_push(&play->rig->plant, row[AT_TIME], commands);
    return situation.person_stops ? CUT_SHORT : step == rig->steps ? ENDED : GOING;
}

static void take_outputs(const Play *play, double *row)
{
    memcpy(row + play->rig->outputs, play->outputs,
           play->rig->plant.outputs.count * sizeof(double));
}

// The last row has the final outputs, and the inputs that led to them.
static void end_early(Play *play, double *row)
{
    row[AT_TIME] = time_of_step(play->rig->scenario, play->trace.rows);
    take_outputs(play, row);
    trace_add(&play->trace, row);
    play->progress =
        play->progress == CUT_SHORT && play->rig->needs_feedback ? CUT_SHORT : PLANT_IS_DONE;
}

// `queued` of the rows have a step on its way to the plant.
static void settle_rows(Play *play, double *rows, size_t count, size_t queued)
{
    Plant *plant = &play->rig->plant;
    for (size_t i = 0; i < count; i++) {
        double *row = rows + i * play->trace.width;
        bool is_done = false;
        take_outputs(play, row);
        trace_add(&play->trace, row);
        if (i < queued && !plant_take(plant, play->outputs, &is_done, &play->cut)) {
            play->progress = CUT_SHORT;
            return;
        }
        if (is_done) {
            end_early(play, row);
            if (i + 1 < queued)
                plant_close(plant);
            return;
        }
    }
}

static void run(Play *play)
{
    Rig *rig = play->rig;
    size_t width = play->trace.width, most = rig->needs_feedback ? 1 : VALUES_AHEAD / width + 1;
    most = rig->plant.is_binary || most < 64 ? most : 64;
    AUTO_FREE double *rows = allocate(most * width * sizeof(double));
    while (play->progress == GOING) {
        size_t count = 0, queued = 0;
        take_outputs(play, play->row);
        for (; count < most && play->progress == GOING; count++) {
            size_t before = rig->plant.peer.out.length;
            play->progress = decide(play, play->trace.rows + (int64_t)count);
            queued += rig->plant.peer.out.length > before;
            memcpy(rows + count * width, play->row, width * sizeof(double));
        }
        settle_rows(play, rows, count, queued);
        if (play->setup.is_shown)
            rig->desk->board->done = play->trace.rows;
    }
}

static void judge_pilots(const Play *play, json_t *result)
{
    const Pilot *controller = &play->controller;
    if (controller->has_failed) {
        bool is_excused = controller->sight->plan->may_fail && play->progress != UNATTENDED;
        json_object_set_new(result, "controller_failure", json_text(controller->failure.text));
        verdict_lower(result, is_excused ? VERDICT_PASS : VERDICT_FAIL, "%s",
                      controller->failure.text);
    }
    if (play->fallback.has_failed)
        verdict_lower(result, VERDICT_FAIL, "%s", play->fallback.failure.text);
    if (play->progress == UNATTENDED)
        verdict_lower(result, VERDICT_FAIL,
                      "the run ended there, since the envelope has no `safe` inputs");
}

static void judge_timing(const Play *play, json_t *result)
{
    const Pace *pace = play->pace;
    const ControllerPlan *plan = play->rig->controller.plan;
    json_object_set_new(result, "timing", pace_describe(pace));
    if (plan && plan->max_missed.is_set &&
        (double)pace->missed > plan->max_missed.value * (double)pace->deadlines)
        verdict_lower(result, VERDICT_FAIL, "the controller missed %ld of %ld deadlines",
                      (long)pace->missed, (long)pace->deadlines);
    if ((double)pace->overruns > MOST_OVERRUNS * (double)pace->jitter.total)
        verdict_lower(result, VERDICT_INCONCLUSIVE,
                      "%ld of %ld steps began over a step late: the plant or this host is too slow",
                      (long)pace->overruns, (long)pace->jitter.total);
}

static bool conclude(Play *play, json_t *result, Error *error)
{
    const Rig *rig = play->rig;
    Digest digest;
    const Error *failures[] = {&play->cut, &play->controller.failure, &play->fallback.failure};
    bool has_failed[] = {play->progress == CUT_SHORT, play->controller.has_failed,
                         play->fallback.has_failed};
    if (!trace_end(&play->trace, &digest, error))
        return false;
    for (size_t i = 0; i < COUNT(failures); i++)
        if (has_failed[i] && failures[i]->code == PEER_NEVER_RAN)
            return fail(error, "%s", failures[i]->text);
    json_object_update_new(result, json_pack("{sI ss sb}", "rows", (json_int_t)play->trace.rows,
                                             "trace_digest", digest.hex, "plant_ended",
                                             play->progress == PLANT_IS_DONE));
    if (play->progress == CUT_SHORT)
        verdict_lower(result, VERDICT_INCONCLUSIVE, "%s", play->cut.text);
    else
        judge_pilots(play, result);
    if (play->pace && play->progress != CUT_SHORT)
        judge_timing(play, result);
    return judge_trace(rig, &play->trace, play->setup.values, play->progress < CUT_SHORT, result,
                       error) &&
           (!play->setup.is_shown ||
            json_object_set_new(result, "plots",
                                plots_of(rig, &play->trace, play->setup.values, error)) == 0);
}

static json_t *describe_setup(const Rig *rig, Setup setup)
{
    json_t *result = outcome_create(), *values = json_object();
    for (size_t i = 0; i < rig_variable_count(rig); i++)
        json_object_set_new(values, rig->names.items[rig->variables + i],
                            json_measure(setup.values[i]));
    json_object_update_new(result,
                           json_pack("{sI so}", "seed", (json_int_t)setup.seed, "values", values));
    return result;
}

static void begin(Play *play)
{
    Rig *rig = play->rig;
    AUTO_FREE double *parameters = rig_parameters(rig, play->setup.values);
    memcpy(play->row + rig->inputs, rig->plant.starts, rig->plant.inputs.count * sizeof(double));
    for (size_t i = rig->seen; i < rig->variables; i++)
        play->row[i] = NAN;
    trace_begin(&play->trace, rig->desk->trace, rig->variables, rig->timing);
    envelope_begin(&play->envelope, rig, play->row);
    rig->plant.peer.ignores_stop = false;
    if (!plant_reset(&rig->plant, parameters, play->setup.seed, rig->steps, play->outputs,
                     &play->cut)) {
        play->progress = CUT_SHORT;
        return;
    }
    rig->plant.peer.ignores_stop = true;
    pilot_begin(&play->controller, rig, &rig->controller, ROLE_CONTROLLER);
    pilot_begin(&play->fallback, rig, &rig->fallback, ROLE_FALLBACK);
    memcpy(play->received, play->controller.commands, sizeof play->received);
    if (rig->scenario->mode == MODE_REAL_TIME) {
        play->pace = allocate(sizeof(Pace));
        *play->pace = (Pace){monotonic_now(), rig->scenario->step};
    }
}

json_t *loop_play(Rig *rig, Setup setup, Error *error)
{
    AUTO_FREE double *row = allocate(rig->names.count * sizeof(double));
    AUTO_JSON json_t *result = describe_setup(rig, setup);
    AUTO_FREE Play *play = allocate(sizeof *play);
    *play = (Play){rig, setup, row};
    memcpy(row + rig->variables, setup.values, rig_variable_count(rig) * sizeof(double));
    if (!faults_begin(&play->faults, rig, setup.seed, row, error)) {
        faults_end(&play->faults, result);
        return NULL;
    }
    begin(play);
    run(play);
    rig->plant.peer.ignores_stop = false;
    pilot_end(&play->controller);
    pilot_end(&play->fallback);
    faults_end(&play->faults, result);
    envelope_end(&play->envelope, result);
    bool ok = conclude(play, result, error);
    free(play->pace);
    return ok ? json_incref(result) : NULL;
}
