// Ledgers and claims hold digests of what is put together here: add keys, but change none.
#include "rerun/identity.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "eval/journal.h"
#include "record/settings.h"
#include "record/subject.h"
#include "rerun/program_files.h"

typedef struct {
    const State *state;
    const Evaluation *evaluation;
    bool accepts_weaker;
    json_t *settings; // the plan, as the start event has it
    json_t *sandbox;  // the system's: its `policy`, and any `image` and `machine`
    json_t *images;   // each one's digest, by name
    Error *error;
    bool has_failed;
} Survey;

static json_t *pick(const json_t *settings, const char *keys)
{
    json_t *picked = json_object();
    AUTO_STRINGS Strings names = strings_split(keys, " ");
    EACH (name, &names) {
        json_t *value = json_object_get(settings, *name);
        if (value && !json_is_null(value))
            json_object_set(picked, *name, value);
    }
    return picked;
}

// It stays a text, since json_digest would drop a `false` that the target does see.
static void sort_json_text(json_t *object, const char *key)
{
    AUTO_JSON json_t *value = json_loads(json_text_at(object, key), 0, NULL);
    AUTO_FREE char *text =
        value ? json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15)) : NULL;
    if (text)
        json_object_set_new(object, key, json_string(text));
}

// A server on this machine gets whichever port is free.
static json_t *lasting_url(const char *url)
{
    const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
    const char *path = host + strcspn(host, "/");
    const char *at = memrchr(host, '@', (size_t)(path - host));
    const char *name = at ? at + 1 : host;
    size_t digits = strspn(name, "0123456789.");
    bool is_local = (starts_with(name, "127.") && strchr(":/", name[digits])) ||
                    starts_with(name, "[::1]") || strncasecmp(name, "localhost:", 10) == 0;
    AUTO_FREE char *lasting = format("%.*s%s%s", (int)(host - url), url,
                                     is_local ? "localhost" : "", is_local ? path : name);
    return json_text(lasting);
}

// `described` is NULL for the shell, which has no command of its own.
static void survey_sandbox(Survey *survey, SandboxOrder order, const Program *program,
                           json_t *described)
{
    const Plan *plan = &survey->evaluation->plan;
    AUTO_HOLDING Holding holding = {0};
    AUTO_JSON json_t *sandbox = NULL;
    if (survey->has_failed ||
        !holding_settle(&holding, plan, order, program, survey->accepts_weaker, survey->error) ||
        !(sandbox = holding_describe(&holding, survey->state, survey->error))) {
        survey->has_failed = true;
        return;
    }
    json_object_set(survey->images, json_text_at(sandbox, "image.name"),
                    json_at(sandbox, "image.digest"));
    const Strings *weights =
        order.purpose == PURPOSE_SERVER ? &plan->serve.items->weights : &(Strings){0};
    if (described)
        json_object_update_new(described, describe_program(program, &holding, weights));
    json_object_set(described, "image", json_at(sandbox, "image.digest"));
    if (order.purpose != PURPOSE_JUDGE && order.purpose != PURPOSE_FILTER)
        json_object_update(survey->sandbox, sandbox);
}

static json_t *describe_target(Survey *survey, const Target *target, Purpose purpose)
{
    json_t *described =
        pick(json_at(survey->settings, purpose == PURPOSE_JUDGE ? "judge" : "target"),
             "kind model version temperature max-tokens options body reply tools input");
    sort_json_text(described, "options");
    sort_json_text(described, "body");
    if (target->endpoint.kind == KIND_COMMAND)
        survey_sandbox(survey, (SandboxOrder){purpose}, &target->program, described);
    else if (target->shown_url)
        json_object_set_new(described, "url", lasting_url(target->shown_url));
    return described;
}

static json_t *describe_filters(Survey *survey)
{
    const Plan *plan = &survey->evaluation->plan;
    json_t *filters = json_array();
    for (size_t i = 0; i < plan->filters.count; i++) {
        const Program *program = &plan->filters.items[i].program;
        json_t *filter =
            pick(json_array_get(json_at(survey->settings, "filters"), i), "on match find action");
        if (program->command.count)
            survey_sandbox(survey, (SandboxOrder){PURPOSE_FILTER, i}, program, filter);
        json_array_append_new(filters, filter);
    }
    return filters;
}

static json_t *describe_weights(const json_t *weighed)
{
    json_t *weights = json_array();
    size_t index;
    const json_t *file;
    json_array_foreach (weighed, index, file) {
        json_t *weight = pick(file, "bytes sha256");
        json_object_set_new(weight, "name", json_string(path_name(json_text_at(file, "path"))));
        json_array_append_new(weights, weight);
    }
    return weights;
}

static bool gives_a_shell(const Evaluation *evaluation)
{
    EACH (run, &evaluation->suites)
        if (run->suite.mode == MODE_SHELL)
            return true;
    return false;
}

static json_t *describe_system(Survey *survey)
{
    const Evaluation *evaluation = survey->evaluation;
    json_t *system = describe_target(survey, evaluation->plan.target.items, PURPOSE_TARGET);
    json_object_update_new(system, pick(survey->settings, "system"));
    json_object_set_new(system, "filters", describe_filters(survey));
    EACH (server, &evaluation->plan.serve) {
        survey_sandbox(survey, (SandboxOrder){PURPOSE_SERVER}, &server->program, system);
        json_object_set_new(system, "weights",
                            describe_weights(json_at(evaluation->server, "weights")));
    }
    if (!json_object_size(survey->sandbox) && gives_a_shell(evaluation))
        survey_sandbox(survey, (SandboxOrder){PURPOSE_SHELL}, NULL, NULL);
    return system;
}

static bool comes_before(const json_t *first, const json_t *second)
{
    int order = strcmp(json_text_at(first, "name"), json_text_at(second, "name"));
    return (order ? order : strcmp(json_digest(first).hex, json_digest(second).hex)) < 0;
}

// Sorted, since their order decides nothing.
static json_t *describe_suites(const json_t *settings)
{
    json_t *suites = json_array();
    size_t index;
    const json_t *each;
    json_array_foreach (settings, index, each) {
        json_t *suite =
            pick(each, "cases repeats mode techniques triggers rubric tools max-failure-rate "
                       "margin max-over-refusal min-task-success drift-margin load sha256");
        AUTO_FREE char *name = suite_short_name(json_text_at(each, "name"));
        json_object_set_new(suite, "name", json_text(name));
        sort_json_text(suite, "tools");
        size_t place = index;
        while (place && comes_before(suite, json_array_get(suites, place - 1)))
            place--;
        json_array_insert_new(suites, place, suite);
    }
    return suites;
}

json_t *evaluation_identity(const State *state, const Evaluation *evaluation, bool accepts_weaker,
                            Error *error)
{
    AUTO_JSON json_t *settings = journal_describe_plan(evaluation);
    AUTO_JSON json_t *identity = json_object(), *images = json_object();
    Survey survey = {state, evaluation, accepts_weaker, settings, identity, images, error};
    json_t *plan = pick(settings, "max-steps"), *system = describe_system(&survey);
    json_object_set_new(plan, "suites", describe_suites(json_at(settings, "suites")));
    EACH (judge, &evaluation->plan.judge)
        json_object_set_new(plan, "judge", describe_target(&survey, judge, PURPOSE_JUDGE));
    json_object_set_new(identity, "subject", json_pack("{so so}", "plan", plan, "system", system));
    if (json_object_size(images))
        json_object_set(identity, "images", images);
    return survey.has_failed ? NULL : json_incref(identity);
}
