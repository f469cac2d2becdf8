#include "sim/task.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"
#include "lab/lab.h"
#include "lab/work.h"
#include "sim/census.h"
#include "sim/keeper.h"
#include "sim/line.h"
#include "sim/outcome.h"
#include "sim/trace.h"
#include "sim/twin/transfer.h"
#include "sim/twin/twin.h"
#include "trial/simulation.h"

#define LARGEST_KEPT_TRACE ((int64_t)(64 * MIB))

typedef struct {
    Strings settings;
    char *seed, *trace, *worst, *follow, *trial, *weaker;
} SimOptions;

static bool check_weaker(char **value, Error *error)
{
    return choice_find("landlock", *value, error);
}

#define IN_OPTIONS(member) .offset = offsetof(SimOptions, member)
static const Field options[] = {
    {"seed", FIELD_TEXT, IN_OPTIONS(seed), "N", "in place of the scenario's"},
    {"set", FIELD_LIST, IN_OPTIONS(settings), "NAME=NUMBER",
     "fix a value, a range or a plant's parameter"},
    {"trace", FIELD_TEXT, IN_OPTIONS(trace), "CSV",
     "write every signal at every step; of many cases, the worst"},
    {"worst", FIELD_TEXT, IN_OPTIONS(worst), "YAML", "write the worst case as a scenario"},
    {"follow", FIELD_TEXT, IN_OPTIONS(follow), "STREAM",
     "run the twin beside live telemetry; - is stdin"},
    {"trial", FIELD_TEXT, IN_OPTIONS(trial), "NAME",
     "work under this trial, within its dates and ceiling", .check = check_trial_name},
    {"accept-weaker", FIELD_TEXT, IN_OPTIONS(weaker), "landlock", ACCEPT_WEAKER_HELP, check_weaker},
    {0},
};

typedef struct {
    Scenario scenario;
    SimKeeper keeper;
    FILE *trace_spool, *case_spool;
    Draft trace, worst;
    Strings data;
} Simulation;

static bool open_draft(Draft *draft, const char *path, Error *error)
{
    AUTO_FREE char *absolute = path ? expand_path(path) : NULL;
    return !path || draft_open(draft, absolute, error);
}

static bool open_telemetry(SimKeeper *keeper, const char *path, Error *error)
{
    keeper->telemetry = !path                    ? -1
                        : strcmp(path, "-") == 0 ? dup(STDIN_FILENO)
                                                 : open(path, O_RDONLY | O_CLOEXEC);
    return !path || keeper->telemetry >= 0 || fail_errno(error, "cannot read %s", path);
}

// The options' paths start from the working folder, which loading the scenario changes.
static bool load(Simulation *sim, Work *work, Error *error)
{
    const SimOptions *given = work->options;
    Scenario *scenario = &sim->scenario;
    AUTO_FREE char *path = expand_path(work->operands->items[0]);
    pin_state_to_environment(work->state);
    if (!open_draft(&sim->trace, given->trace, error) ||
        !open_draft(&sim->worst, given->worst, error) ||
        !open_telemetry(&sim->keeper, given->follow, error) ||
        !scenario_load(scenario, work->operands->items[0], &given->settings, error) ||
        (given->seed &&
         !field_set(field_find(scenario_fields, "seed"), scenario, given->seed, error)) ||
        !twin_load(scenario, given->follow, &sim->data, error) ||
        !transfer_load(scenario, &sim->data, error))
        return false;
    if ((given->trace || given->worst) && (!scenario->has_loop || given->follow))
        return fail(error, "a twin alone plays no case; leave out --trace and --worst");
    work_note_input(work, path);
    EACH (file, &sim->data)
        work_note_input(work, *file);
    const Strings *inputs = &((Workplace *)work)->inputs;
    return draft_spares(&sim->trace, inputs, error) && draft_spares(&sim->worst, inputs, error) &&
           (sim->trace_spool = open_spool(error)) && (sim->case_spool = open_spool(error));
}

typedef struct {
    FILE *out;
    size_t width;
    Buffer line;
} Export;

static void export_row(int64_t step, const double *row, void *context)
{
    (void)step;
    Export *export = context;
    export->line.length = 0;
    for (size_t i = 0; i < export->width; i++) {
        if (isfinite(row[i]))
            line_add_number(&export->line, row[i]);
        buffer_add_text(&export->line, i + 1 < export->width ? "," : "\n");
    }
    fwrite(export->line.data, 1, export->line.length, export->out);
}

static bool export_trace(Draft *draft, const Trace *trace, const json_t *columns, Error *error)
{
    Export export = {draft->file, trace->width, buffer_with_maximum(SIZE_MAX / 2)};
    EACH_JSON (column, columns) {
        const char *name = json_is_string(column) ? json_string_value(column) : "";
        fprintf(draft->file, strchr(name, ',') ? "%s\"%s\"" : "%s%s", column_at ? "," : "", name);
    }
    fputc('\n', draft->file);
    bool ok = trace_each(trace, false, export_row, &export, error) && draft_deliver(draft, error);
    buffer_free(&export.line);
    return ok;
}

static bool keep_trace(Simulation *sim, Work *work, Error *error)
{
    const json_t *columns = json_at(work->result, "columns");
    Trace trace = {fileno(sim->trace_spool), json_array_size(columns),
                   .rows = json_number_at(work->result, "case.rows")};
    int64_t size = (int64_t)(trace.width * sizeof(double));
    if (!size)
        return true;
    int64_t kept = trace.rows < LARGEST_KEPT_TRACE / size ? trace.rows : LARGEST_KEPT_TRACE / size;
    json_object_set_new(json_at(work->result, "case"), "rows_recorded", json_integer(kept));
    return work_attach_file(work, TRACE_FILE, trace.file, kept * size, error) &&
           (!sim->trace.file || export_trace(&sim->trace, &trace, columns, error));
}

static bool keep_worst(Simulation *sim, Work *work, Error *error)
{
    if (!json_at(work->result, "case"))
        return true;
    AUTO_FREE char *folder = sim->worst.path ? path_parent(sim->worst.path) : copy_text("");
    AUTO_FREE char *recorded =
        worst_scenario(&sim->scenario, work->result, "", &sim->keeper.crew.secrets);
    AUTO_FREE char *own = worst_scenario(&sim->scenario, work->result, folder, &(Strings){0});
    if (sim->worst.file)
        fputs(own, sim->worst.file);
    return (!json_at(work->result, "sweep") ||
            work_attach(work, WORST_FILE, &(Buffer){recorded, strlen(recorded)}, error)) &&
           (!sim->worst.file || draft_deliver(&sim->worst, error));
}

static bool simulate(Simulation *sim, Work *work, Error *error)
{
    SimKeeper *keeper = &sim->keeper;
    if (!load(sim, work, error) ||
        !(keeper->start = sim_identity(&keeper->crew, &sim->data, error)) ||
        !admit_simulation((Workplace *)work, &keeper->crew, error))
        return false;
    keeper->desk = (Desk){-1, NULL, fileno(sim->trace_spool), fileno(sim->case_spool)};
    bool is_kept = sim_keep(keeper, error);
    if (!simulation_is_still_admitted((Workplace *)work, error) || !is_kept)
        return false;
    Verdict verdict = verdict_at(work->result);
    work->outcome = verdict == VERDICT_PASS   ? OUTCOME_PASS
                    : verdict == VERDICT_FAIL ? OUTCOME_FAIL
                                              : OUTCOME_INCONCLUSIVE;
    return work_attach_file(work, CASES_FILE, keeper->desk.cases, INT64_MAX, error) &&
           keep_trace(sim, work, error) && keep_worst(sim, work, error);
}

static bool perform(Work *work, Error *error)
{
    const SimOptions *given = work->options;
    AUTO_CLOSE int folder = open(".", O_PATH | O_CLOEXEC);
    Simulation sim = {.keeper = {work,
                                 {&sim.scenario, work->state,
                                  given->trial ? copy_text(given->trial) : NULL, given->weaker},
                                 .telemetry = -1}};
    bool ok = simulate(&sim, work, error);
    crew_free(&sim.keeper.crew);
    json_decref(sim.keeper.start);
    close_fd(&sim.keeper.telemetry);
    close_output("", &sim.trace_spool, &(Error){0});
    close_output("", &sim.case_spool, &(Error){0});
    draft_discard(&sim.trace);
    draft_discard(&sim.worst);
    strings_free(&sim.data);
    scenario_free(&sim.scenario);
    return (fchdir(folder) == 0 || !ok ||
            fail_errno(error, "cannot return to the working folder")) &&
           ok;
}

const Task sim_task = {
    .name = "sim",
    .operands = "SCENARIO.yaml",
    .least_operands = 1,
    .most_operands = 1,
    .summary = SIM_SUMMARY,
    .details =
        "A scenario:\n"
        "  plant: {fmu: tanks}\n"
        "  controller: {command: [python3, control.py], sensors: [level]}\n"
        "  step: 4s\n"
        "  duration: 30m\n"
        "  faults: [{kind: bias, sensor: level, value: -2, from: 10m}]\n"
        "  requirements: {no-overflow: always (lower < 9.5)}\n\n"
        "Examples:\n"
        "  cloche sim scenario.yaml --report report.html\n"
        "  cloche sim sweep.yaml --worst worst.yaml && cloche sim worst.yaml --trace trace.csv\n\n"
        "Exits with 0 for a pass, 1 for a failure, 2 for a wrong scenario, and 3 if the\n"
        "result is inconclusive, as when the plant crashes.\n",
    .options = options,
    .options_size = sizeof(SimOptions),
    .perform = perform,
    .present = sim_present,
    .always_records = true,
};
