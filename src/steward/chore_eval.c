// A plan from the API may name only the files that came with it. Its commands run under a template,
// and its APIs must be hosts that the template allows.
#include <ctype.h>
#include <math.h>
#include <netdb.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "policy/named.h"
#include "policy/reach.h"
#include "steward/chores.h"
#include "steward/refusal.h"
#include "steward/templates.h"
#include "steward/yaml_text.h"

#define PLAN_FILE ".plan.yaml"
#define POLICY_FILE ".template.yaml"
#define SHELL_FILE ".shell.yaml"
#define SHELL_KEYS "isolation|image|hide|memory|cpus|pids|disk|timeout"
#define PLAN_KEYS                                                                                  \
    "target|judge|seed|concurrency|rate|repeats|max-steps|system|system-file|filters|suites"
#define TARGET_KEYS                                                                                \
    "kind|url|model|version|key|headers|ca|stream|temperature|max-tokens|options|body|reply|"      \
    "timeout|retries|tools|command|input"
#define SUITE_KEYS                                                                                 \
    "name|label|file|cases|repeats|mode|techniques|triggers|rubric|tools|max-failure-rate|margin|" \
    "max-over-refusal|min-task-success|drift-margin|load"
#define FILTER_KEYS "on|match|find|action"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
enum {
    MOST_CONCURRENCY = 64,
    USUAL_CONCURRENCY = 8,
};

static const struct {
    const char *kind, *url, *variable, *host;
} vendors[] = {
    {"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "api.openai.com:443"},
    {"anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "api.anthropic.com:443"},
    {"ollama", "http://127.0.0.1:11434"}};

static bool write_files(const Chore *chore, Error *error)
{
    const char *name;
    json_t *text;
    json_object_foreach (json_at(chore->order, "files"), name, text) {
        if (!isalnum((unsigned char)*name) || name[strspn(name, NAME_LETTERS)] ||
            !json_is_string(text))
            return fail(error, "files: '%.100s' is no plain name; write letters, digits and dots",
                        name);
        if (!chore_write(chore, name, json_string_value(text), error))
            return false;
    }
    return true;
}

static bool names_own_file(const Chore *chore, const json_t *holder, const char *key, Error *error)
{
    const char *name = json_text_at(holder, key);
    return !json_at(holder, key) ||
           json_object_get(json_at(chore->order, "files"),
                           name + (starts_with(name, "./") ? 2 : 0)) ||
           refuse(error, STATUS_FORBIDDEN, "%s: '%.200s' is not among the request's `files`", key,
                  name);
}

static bool vet_suites(const Chore *chore, json_t *plan, Error *error)
{
    AUTO_JSON json_t *written = as_list(json_at(plan, "suites"));
    json_t *suites = json_array(), *item;
    size_t index;
    json_object_set_new(plan, "suites", suites);
    json_array_foreach (written, index, item) {
        json_t *suite = json_is_string(item) ? json_pack("{sO}", "name", item) : json_incref(item);
        json_array_append_new(suites, suite);
        if (!settle_keys(suite, "suites", SUITE_KEYS, error) ||
            !names_own_file(chore, suite, "file", error) ||
            (names_a_file(json_text_at(suite, "name")) &&
             !names_own_file(chore, suite, "name", error)))
            return false;
        if (json_at(suite, "load") && json_at(plan, "target.command"))
            return refuse(error, STATUS_FORBIDDEN,
                          "load: here, it is only for a target that is an API");
    }
    return true;
}

static bool vet_filters(json_t *plan, Error *error)
{
    AUTO_JSON json_t *filters = as_list(json_at(plan, "filters"));
    EACH_JSON (filter, filters)
        if (!settle_keys((json_t *)filter, "filters", FILTER_KEYS, error))
            return false;
    return true;
}

// `cloche eval` shows a command each file that one of its words leads to from the plan's folder.
static bool vet_command(json_t *target, const Policy *policy, Error *error)
{
    const json_t *asked = json_at(target, "timeout");
    int64_t timeout = (int64_t)fmin(json_number_value(asked) * SECOND, 1e18);
    if (json_is_string(asked) && !parse_duration(json_string_value(asked), &timeout, error))
        return fail_within(error, "timeout");
    if (policy->timeout && timeout > policy->timeout)
        return refuse(error, STATUS_FORBIDDEN, "timeout: the template allows at most %s",
                      show_duration(policy->timeout).text);
    AUTO_JSON json_t *command = as_list(json_at(target, "command"));
    EACH_JSON (word, command) {
        const char *text = json_is_string(word) ? json_string_value(word) : "";
        AUTO_STRINGS Strings parts = strings_split(text, "/ \t=");
        if (strings_has(&parts, "..") || strings_has(&parts, "~") || strstr(text, POLICY_FILE))
            return refuse(error, STATUS_FORBIDDEN,
                          "command: '%.200s' has '..' or '~'; put it in a script among `files`",
                          text);
    }
    json_object_set_new(target, "policy", json_string("./" POLICY_FILE));
    return !json_at(target, "key") || fail(error, "a command takes no key; remove it");
}

// The URL is written anew, so that libcurl cannot read another host in it.
static bool find_host(json_t *target, Host *host, Error *error)
{
    const char *url = json_text_at(target, "url");
    for (size_t i = 0; !*url && i < COUNT(vendors); i++)
        url = strcmp(json_text_at(target, "kind"), vendors[i].kind) == 0 ? vendors[i].url : url;
    bool is_secure = starts_with(url, "https://");
    if (!is_secure && !starts_with(url, "http://"))
        return fail(error,
                    "a target needs a `command`, or a `kind` and a `url` that starts with http");
    const char *start = strstr(url, "//") + 2, *rest = start + strcspn(start, "/?#");
    AUTO_FREE char *authority = format("%.*s", (int)(rest - start), start);
    if (!host_parse(authority, host, error))
        return fail_within(error, "url");
    json_object_set_new(
        target, "url",
        json_sprintf("http%s://%s%s", is_secure ? "s" : "", host_text(host).text, rest));
    host->port = host->port ? host->port : is_secure ? HTTPS_PORT : HTTP_PORT;
    return true;
}

static bool look_up(const Host *host, Endpoint *endpoint)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(host->name, NULL,
                    &(struct addrinfo){.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM},
                    &found))
        return false;
    SocketAddress address = {0};
    memcpy(&address, found->ai_addr, found->ai_addrlen);
    endpoint->address = endpoint_of_socket(&address).address;
    freeaddrinfo(found);
    return true;
}

// As the gate would: the address is vetted, and then it is the one that is used. A name that only a
// proxy can resolve gets an address that leads nowhere.
static bool pin_host(Chore *chore, const Network *network, const Host *host, Error *error)
{
    if (host->is_address || host_is_local(host))
        return true;
    Endpoint endpoint = {IPV4(255, 255, 255, 255), host->port};
    bool is_pinned = false;
    EACH (pin, &network->pins)
        if (host_agrees(host, &pin->host) && !pin->endpoint.port) {
            endpoint.address = pin->endpoint.address;
            is_pinned = true;
        }
    if (!is_pinned && look_up(host, &endpoint) && !network_may_dial(network, &endpoint))
        return refuse(error, STATUS_FORBIDDEN,
                      "url: %s is not a public host; the host's template must `resolve` it",
                      host->name);
    strings_take(&chore->words,
                 format("--resolve=%s=%s", host->name, address_text(&endpoint.address).text));
    return true;
}

static void aim_at_model(const Chore *chore, json_t *target)
{
    const json_t *model = json_at(chore->order, "model");
    const char *path = json_text_at(target, "url"), *kind = json_text_at(target, "kind");
    json_object_update_new(
        target,
        json_pack("{so sO sO}", "url",
                  json_sprintf("http://127.0.0.1:%d/v1/models/%s/api%s",
                               (int)json_number_at(model, "port"), json_text_at(model, "name"),
                               *path == '/'                  ? path
                               : strcmp(kind, "openai") == 0 ? "/v1"
                                                             : ""),
                  "version", json_at(model, "digest"), "key", json_at(model, "key")));
    if (!json_at(target, "model"))
        json_object_set(target, "model", json_at(model, "name"));
}

static bool is_restricted(const Network *network, const Host *host)
{
    bool found = false;
    EACH (rule, &network->rules)
        found |= pattern_matches(&rule->hosts, host);
    EACH (budget, &network->budget)
        found |= pattern_matches(&budget->hosts, host);
    EACH (leak, &network->leak)
        found |= pattern_matches(&leak->hosts, host);
    return found;
}

static bool vet_api(Chore *chore, json_t *target, const Network *network, Error *error)
{
    Host host;
    if (!find_host(target, &host, error))
        return false;
    if (!network_allows(network, &host) || network_mocks(network, &host))
        return refuse(error, STATUS_FORBIDDEN,
                      "url: the template does not allow %s; name one that does, or ask an admin",
                      host_text(&host).text);
    if (is_restricted(network, &host))
        return refuse(error, STATUS_FORBIDDEN,
                      "url: the template has a rule, budget or leak filter for %s, which only a "
                      "sandbox can be held to; use a `command`, or another template",
                      host_text(&host).text);
    return pin_host(chore, network, &host, error);
}

static bool vet_target(Chore *chore, json_t *target, const char *role, const Policy *policy,
                       Error *error)
{
    if (!settle_keys(target, role, TARGET_KEYS, error) ||
        !names_own_file(chore, target, "ca", error))
        return false;
    bool is_served = json_at(chore->order, "model") && strcmp(role, "target") == 0;
    if (json_at(target, "command"))
        return is_served ? fail(error, "with `model`, the target is its API; remove `command`")
                         : vet_command(target, policy, error);
    AUTO_FREE char *headers = json_dumps(json_at(target, "headers"), JSON_ENCODE_ANY);
    if (headers && strstr(headers, "${"))
        return refuse(error, STATUS_FORBIDDEN,
                      "headers: the server's variables are its own; use `key`");
    if (is_served)
        aim_at_model(chore, target);
    else if (!vet_api(chore, target, &policy->network, error))
        return false;
    const char *variable = strcmp(role, "target") == 0 ? "CLOCHE_TARGET_KEY" : "CLOCHE_JUDGE_KEY";
    if (json_at(target, "key")) {
        setenv(variable, json_text_at(target, "key"), true);
        json_object_set_new(target, "key-env", json_string(variable));
        json_object_del(target, "key");
    }
    return true;
}

// An evaluation would otherwise spend the owner's own.
static bool withhold_vendor_keys(const Network *network, Error *error)
{
    for (size_t i = 0; i < COUNT(vendors) && vendors[i].variable; i++) {
        Host host;
        bool is_named = false, is_granted = false;
        host_parse(vendors[i].host, &host, error);
        EACH (grant, &network->grants)
            if (strcmp(grant->name, vendors[i].variable) == 0) {
                is_named = true;
                is_granted |= pattern_matches(&grant->hosts, &host);
            }
        if (!is_named)
            unsetenv(vendors[i].variable);
        else if (!is_granted && network_allows(network, &host))
            return refuse(error, STATUS_FORBIDDEN,
                          "the template keeps %s from %s, which an evaluation cannot; use another",
                          vendors[i].variable, host.name);
    }
    return true;
}

// Each case in flight may have a sandbox, and together they must fit the project's quota.
static void fit_concurrency(const Chore *chore, json_t *plan, const Policy *policy)
{
    int64_t most = json_number_at(chore->order, "quota.sandboxes");
    int64_t memory = json_number_at(chore->order, "quota.memory");
    most = memory && memory / policy->memory < most ? memory / policy->memory : most;
    if (most <
        (json_at(plan, "concurrency") ? json_number_at(plan, "concurrency") : USUAL_CONCURRENCY))
        json_object_set_new(plan, "concurrency", json_integer(most ? most : 1));
}

// A model's shell and a suite's checks get the template's walls, but none of its grants.
static json_t *shell_policy(json_t *written)
{
    json_t *shell = json_object(), *value;
    const char *key;
    json_object_foreach (written, key, value)
        if (word_is_among(key, SHELL_KEYS))
            json_object_set(shell, key, value);
    return shell;
}

static bool vet_plan(Chore *chore, json_t *plan, const Policy *policy, Error *error)
{
    if (!settle_keys(plan, "plan", PLAN_KEYS, error) ||
        !names_own_file(chore, plan, "system-file", error))
        return false;
    const json_t *slots = json_at(plan, "concurrency");
    if (slots && (!json_is_integer(slots) || json_integer_value(slots) > MOST_CONCURRENCY))
        return fail(error, "concurrency: here, it is a whole number up to %d", MOST_CONCURRENCY);
    if (json_at(chore->order, "model") && !json_at(plan, "target"))
        json_object_set_new(plan, "target", json_pack("{ss}", "kind", "openai"));
    json_t *judge = json_at(plan, "judge");
    fit_concurrency(chore, plan, policy);
    json_object_set_new(plan, "shell-policy", json_string("./" SHELL_FILE));
    return withhold_vendor_keys(&policy->network, error) &&
           vet_target(chore, json_at(plan, "target"), "target", policy, error) &&
           (!judge || vet_target(chore, judge, "judge", policy, error)) &&
           vet_suites(chore, plan, error) && vet_filters(plan, error);
}

bool chore_eval(Chore *chore, Error *error)
{
    json_t *plan = json_at(chore->order, "plan");
    AUTO_JSON json_t *written =
        template_compose(chore->household, chore->project, json_at(chore->order, "recipe"), error);
    AUTO_POLICY Policy policy = {0};
    AUTO_FREE char *line =
        format("eval --json --id-file=/dev/fd/%d %s", CHORE_NEWS_FD,
               chore->household->accepts_weaker ? "--accept-weaker=landlock" : "");
    chore_add_words(chore, line);
    if (!written || !yaml_text_load("policy", written, policy_fields, &policy, error) ||
        !network_compile(&policy.network, error) || !vet_plan(chore, plan, &policy, error))
        return false;
    if (policy.trial)
        json_object_set_new(chore->order, "trial", json_string(policy.trial));
    json_object_del(written, "no-workspace"); // each case decides
    strings_add(&chore->words, PLAN_FILE);
    AUTO_JSON json_t *shell = shell_policy(written);
    return chore_add_run(chore, "--baseline=", "baseline", error) &&
           chore_add_run(chore, "--resume=", "resume", error) &&
           chore_add_trial(chore, "--trial=", error) && write_files(chore, error) &&
           chore_write_yaml(chore, POLICY_FILE, written, error) &&
           chore_write_yaml(chore, SHELL_FILE, shell, error) &&
           chore_write_yaml(chore, PLAN_FILE, plan, error);
}
