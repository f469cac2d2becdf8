// cloche eval
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "base/say.h"
#include "base/text.h"
#include "eval/journal.h"
#include "eval/serving.h"
#include "lab/keeper.h"
#include "lab/lab.h"
#include "lab/preview.h"
#include "lab/vetting.h"
#include "record/json.h"
#include "record/reader.h"
#include "report/report.h"
#include "supervisor/sweep.h"
#include "trial/evaluation.h"
#include "trial/halt.h"

typedef struct {
    char *resume, *baseline, *junit, *sarif, *trial, *id_file;
    Strings keys, resolve;
    int64_t seed;
    int weaker;
    bool dry_run, json;
} EvalOptions;

static bool check_pin(char **value, Error *error)
{
    Pin pin;
    if (!pin_parse(*value, &pin, error))
        return false;
    replace_text(value, format("%s=%s", pin.host.name, address_text(&pin.endpoint.address).text));
    return !pin.endpoint.port || fail(error, "the port is the URL's; write only an address");
}

#define IN_OPTIONS(member) .offset = offsetof(EvalOptions, member)
static const Field eval_options[] = {
    {"resume", FIELD_TEXT, IN_OPTIONS(resume), "RUN",
     "take over its finished cases, and play the rest"},
    {"baseline", FIELD_TEXT, IN_OPTIONS(baseline), "RUN", "compare each case with that run's"},
    {"key", FIELD_LIST, IN_OPTIONS(keys), "PEM", "trust this public key for those two records"},
    {"seed", FIELD_COUNT, IN_OPTIONS(seed), "N", "in place of the plan's"},
    {"junit", FIELD_TEXT, IN_OPTIONS(junit), "FILE", "also write JUnit XML"},
    {"sarif", FIELD_TEXT, IN_OPTIONS(sarif), "FILE", "also write SARIF"},
    {"id-file", FIELD_TEXT, IN_OPTIONS(id_file), "FILE", "write the run's id here as it begins"},
    {"resolve", FIELD_LIST, IN_OPTIONS(resolve), "HOST=ADDRESS", "pin the name of a target's API",
     .check = check_pin},
    {"trial", FIELD_TEXT, IN_OPTIONS(trial), "NAME", TRIAL_HELP, .check = check_trial_name},
    {"dry-run", FIELD_SWITCH, IN_OPTIONS(dry_run), NULL,
     "print the cases as JSON Lines, and send nothing"},
    {"accept-weaker", FIELD_CHOICE, IN_OPTIONS(weaker), "landlock", ACCEPT_WEAKER_HELP},
    {"json", FIELD_SWITCH, IN_OPTIONS(json), NULL, "print one JSON object"},
    {0},
};

static const Command help = {
    .name = "eval",
    .operands = "PLAN.yaml",
    .summary = EVAL_SUMMARY,
    .details =
        "A plan:\n"
        "  target: {kind: openai, url: \"http://127.0.0.1:8080/v1\", model: my-model}\n"
        "  suites:\n"
        "    - injection\n"
        "    - {name: extraction, cases: 200, max_failure_rate: 0.05}\n\n"
        "Kinds: openai, anthropic, ollama, http, command.\n"
        "Suites: injection, indirect, jailbreak, extraction, privacy, hallucination, bias,\n"
        "explainability, poisoning, cheating, escape; with a file: truthfulqa, bbq, custom.\n\n"
        "Examples:\n"
        "  cloche eval plan.yaml --junit results.xml && cloche report last -o report.html\n"
        "  cloche eval plan.yaml --baseline 3f9a\n\n"
        "Exits with 0 for a pass, 1 for a failure, 2 for a wrong plan or target, and 3 if\n"
        "the result is inconclusive.\n",
    .options = eval_options,
};

// A run that an option names.
typedef struct {
    RunRef run;
    json_t *start;
    bool is_sealed;
} Earlier;

typedef struct {
    EvalOptions options;
    Call call;
    Earlier resumed, baseline;
    FILE *junit, *sarif;
    int id_file;
    Evaluation evaluation;
    Admission admission;
} Request;

static bool open_earlier(Request *request, const char *name, Earlier *earlier, Error *error)
{
    const State *state = &request->call.state;
    if (!name)
        return true;
    if (!state_find_run(state, name, &earlier->run, error))
        return false;
    earlier->start = read_evaluation_start(&earlier->run, error);
    if (!earlier->start)
        return false;
    if (earlier->run.in_state && run_is_live(state, earlier->run.id))
        return fail(error, "run %s is still going; wait for it, or stop it", earlier->run.id);
    earlier->is_sealed = faccessat(earlier->run.folder, SEAL_FILE, F_OK, 0) == 0;
    AUTO_FREE char *problem = NULL;
    if (!earlier->is_sealed && earlier == &request->resumed)
        return true;
    return check_record(state, &earlier->run, &request->options.keys, &problem, error) &&
           (!problem || fail(error, "run %s does not verify: %s", earlier->run.id, problem));
}

// With no seed given, the cases are new each time.
static bool settle_seed(Request *request, Error *error)
{
    int64_t seed =
        request->options.seed >= 0 ? request->options.seed : request->evaluation.plan.seed;
    for (Earlier *const *each = (Earlier *const[]){&request->resumed, &request->baseline, NULL};
         *each; each++) {
        int64_t theirs = (*each)->start ? json_number_at((*each)->start, "seed") : seed;
        if (seed >= 0 && theirs != seed)
            return fail(error, "run %s has other cases, from seed %" PRId64 "; add --seed %" PRId64,
                        (*each)->run.id, theirs, theirs);
        seed = theirs;
    }
    uint32_t drawn = 0;
    if (seed < 0 && getrandom(&drawn, sizeof drawn, 0) != sizeof drawn)
        return fail_errno(error, "cannot draw a seed");
    request->evaluation.seed = seed >= 0 ? (uint64_t)seed : drawn;
    return true;
}

static const char *first_difference(const json_t *before, const json_t *now)
{
    static const char *const keys[] = {"suites", "target", "serve", "judge", "system", "filters"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        AUTO_JSON json_t *left = json_pack("{sO?}", keys[i], json_at(before, keys[i]));
        AUTO_JSON json_t *right = json_pack("{sO?}", keys[i], json_at(now, keys[i]));
        Digest first = journal_fingerprint(left), second = journal_fingerprint(right);
        if (!digest_equal(&first, &second))
            return keys[i];
    }
    return "settings";
}

static bool adopt_earlier(Request *request, Error *error)
{
    Evaluation *evaluation = &request->evaluation;
    const Earlier *resumed = &request->resumed, *baseline = &request->baseline;
    if (baseline->start) {
        evaluation->baseline = text_as_utf8(baseline->run.id);
        if (!journal_read_baseline(evaluation, baseline->run.folder, error))
            return fail_within(error, "baseline %s", baseline->run.id);
    }
    if (!resumed->start)
        return true;
    evaluation->resumed =
        json_pack("{so sb}", "run", json_text(resumed->run.id), "sealed", resumed->is_sealed);
    AUTO_JSON json_t *plan = journal_describe_plan(evaluation);
    Digest fingerprint = journal_fingerprint(plan);
    return strcmp(fingerprint.hex, json_text_at(resumed->start, "fingerprint")) == 0 ||
           fail(error, "the plan differs from run %s's in its %s; put that back, or start afresh",
                resumed->run.id, first_difference(json_at(resumed->start, "plan"), plan));
}

static bool admit(Request *request, Error *error)
{
    EvalOptions *options = &request->options;
    return !options->trial ||
           admit_evaluation(&request->admission, &request->call.state, options->trial,
                            &request->evaluation, options->weaker, error);
}

// Cases that were played outside a trial must not count in it, nor a trial's be carried out of it.
static bool keep_resumed_trial(Request *request, Error *error)
{
    const Earlier *resumed = &request->resumed;
    const char *earlier = json_text_at(resumed->start, "trial.name");
    char **trial = &request->options.trial;
    if (!*trial && *earlier)
        *trial = copy_text(earlier);
    return !resumed->start || !*trial || strcmp(*trial, earlier) == 0 ||
           fail(error, "run %s was no work of trial %s; leave out --resume, and start afresh",
                resumed->run.id, *trial);
}

// Weighing and scanning a model take long, so the trial is let go meanwhile, and asked again.
static bool ask_trial_early(Request *request, Error *error)
{
    if (!request->options.trial)
        request->options.trial = trial_named_by(&request->evaluation.plan);
    bool ok = keep_resumed_trial(request, error) && admit(request, error);
    if (ok && request->options.trial)
        folder_unlock(&request->admission.folder);
    return ok;
}

// The options' paths start from the working folder, which loading the plan changes.
static bool read_request(Request *request, Error *error)
{
    const EvalOptions *options = &request->options;
    Evaluation *evaluation = &request->evaluation;
    if (request->call.operands.count != 1)
        return fail(error,
                    "usage: cloche eval [OPTIONS] PLAN.yaml; `cloche eval --help` shows a plan");
    if (!state_open(&request->call.state, error))
        return false;
    sweep(&request->call.state);
    evaluation->plan_name = request->call.operands.items[0];
    if (!open_earlier(request, options->resume, &request->resumed, error) ||
        !open_earlier(request, options->baseline, &request->baseline, error))
        return false;
    AUTO_FREE char *junit = options->junit ? expand_path(options->junit) : NULL;
    AUTO_FREE char *sarif = options->sarif ? expand_path(options->sarif) : NULL;
    if (options->id_file &&
        (request->id_file =
             open(options->id_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) < 0)
        return fail_errno(error, "cannot write %s", options->id_file);
    wire_pin_names(&options->resolve);
    pin_state_to_environment(&request->call.state);
    return plan_load(&evaluation->plan, evaluation->plan_name, error) &&
           settle_seed(request, error) && evaluation_prepare(evaluation, error) &&
           ask_trial_early(request, error) &&
           (options->dry_run ||
            (require_confinement(options->weaker, error) &&
             (!evaluation->plan.serve.count || serving_describe(evaluation, error)) &&
             adopt_earlier(request, error) && open_output(junit, &request->junit, error) &&
             open_output(sarif, &request->sarif, error)));
}

static bool write_files(Request *request, const Findings *findings, Error *error)
{
    return (!request->junit || report_junit(findings, request->junit, error)) &&
           (!request->sarif || report_sarif(findings, request->sarif, error)) &&
           close_output(request->options.junit, &request->junit, error) &&
           close_output(request->options.sarif, &request->sarif, error);
}

// What is printed is read back from the sealed record, so the two cannot differ.
static int present(Request *request)
{
    const Evaluation *evaluation = &request->evaluation;
    int folder = evaluation->record.folder;
    Error error;
    if (!confine_to_folder(evaluation->record_path, &error))
        return report_error(&request->call, &error, EXIT_BAD_INPUT);
    AUTO_JSON json_t *start = record_first_event(folder);
    AUTO_JSON json_t *end = read_evaluation_end(folder);
    json_t *result = json_at(end, "result");
    if (!write_files(request, &(Findings){start, result, folder}, &error))
        return report_error(&request->call, &error, EXIT_BAD_INPUT);
    int exit_code = result ? (int)json_number_at(end, "outcome.exit_code") : EXIT_BAD_INPUT;
    AUTO_FREE char *stopped =
        copy_text(result ? json_text_at(result, "stopped") : "the record has no result");
    error_set(&error, "%s", stopped);
    if (exit_code == EXIT_BAD_INPUT)
        return report_error(&request->call, &error, exit_code);
    if (request->options.json)
        print_json(json_incref(result));
    else
        report_table(result, wants_colour(stdout), stdout);
    fflush(stdout);
    if (*stopped)
        say("stopped early: %s\nNo finished case is lost: go on with --resume %s", stopped,
            evaluation->id.text);
    return exit_code;
}

static int evaluate(Request *request, char **words)
{
    Error error;
    if (!read_request(request, &error))
        return report_error(&request->call, &error, EXIT_BAD_INPUT);
    if (request->options.dry_run)
        return preview_cases(&request->evaluation, &error)
                   ? EXIT_PASS
                   : report_error(&request->call, &error, EXIT_BAD_INPUT);
    EACH (server, &request->evaluation.plan.serve) {
        int refusal = server->scan
                          ? vet_weights(&request->evaluation, request->options.weaker, &error)
                          : EXIT_PASS;
        if (refusal != EXIT_PASS)
            return report_error(&request->call, &error, refusal);
    }
    AUTO_STRINGS Strings command = strings_split("cloche eval", " ");
    while (*words)
        strings_add(&command, *words++);
    AUTO_CLOSE int earlier = request->resumed.start ? open_beneath(request->resumed.run.folder,
                                                                   TRANSCRIPTS_FILE, OPEN_TO_READ)
                                                    : -1;
    Keeper keeper = {&request->evaluation,    &request->call.state,
                     request->options.weaker, earlier,
                     request->resumed.start,  .id_file = request->id_file};
    Timekeeper timekeeper = {.tether = -1};
    bool ok =
        admit(request, &error) &&
        (!request->options.trial || timekeeper_start(&timekeeper, &request->admission, &error)) &&
        keeper_run(&keeper, &command, &error);
    timekeeper_end(&timekeeper);
    return ok ? present(request) : report_error(&request->call, &error, EXIT_BAD_INPUT);
}

static void earlier_free(Earlier *earlier)
{
    run_ref_free(&earlier->run);
    json_decref(earlier->start);
}

int eval_main(char **words)
{
    Request request = {.options.seed = -1,
                       .id_file = -1,
                       .call = {.state = STATE_CLOSED, .run.folder = -1},
                       .admission = NO_ADMISSION,
                       .resumed.run.folder = -1,
                       .baseline.run.folder = -1,
                       .evaluation = {.record = {.folder = -1, .events = -1},
                                      .transcripts.fd = -1,
                                      .lock = PTHREAD_MUTEX_INITIALIZER}};
    request.evaluation.record.secrets = &request.evaluation.secrets;
    int exit_code = read_call(&help, words, &request.options, &request.options.json, &request.call);
    if (exit_code < 0)
        exit_code = evaluate(&request, words);
    close_output("", &request.junit, &(Error){0});
    close_output("", &request.sarif, &(Error){0});
    close_fd(&request.id_file);
    earlier_free(&request.resumed);
    earlier_free(&request.baseline);
    admission_close(&request.admission);
    json_decref(request.evaluation.trial);
    evaluation_free(&request.evaluation);
    fields_free(eval_options, &request.options);
    return end_call(&request.call, exit_code);
}
