// cloche serve
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "api/api.h"
#include "base/files.h"
#include "base/places.h"
#include "base/say.h"
#include "e2b/e2b.h"
#include "fleet/create.h"
#include "http/listener.h"
#include "http/routes.h"
#include "server/settings.h"
#include "team/audit.h"
#include "team/database.h"
#include "team/tokens.h"

#define FIRST_ROLES (ROLE_ADMIN | ROLE_OPERATOR | ROLE_EVALUATOR | ROLE_AUDITOR)

static const Operation *const operations[] = {
    api_run_operations,     api_listing_operations,    api_event_operations,
    api_live_operations,    api_sandbox_operations,    api_token_operations,
    api_policy_operations,  api_evaluation_operations, api_evidence_operations,
    api_weights_operations, api_export_operations,     api_model_operations,
    api_page_operations,    api_metric_operations,     api_mcp_operations,
    e2b_sandbox_operations, e2b_listing_operations,    e2b_metric_operations,
    e2b_process_operations, e2b_file_operations,       e2b_upload_operations,
    e2b_watch_operations,   e2b_code_operations,       NULL,
};

// Only on a terminal: a log is no place for a token.
static json_t *make_first_token(const Asker *owner, const char *name)
{
    Error ignored;
    AUTO_JSON json_t *tokens = tokens_list(NULL, &ignored);
    return tokens && !json_array_size(tokens) && isatty(STDERR_FILENO)
               ? token_create(owner, name, FIRST_ROLES, USUAL_TOKEN_LIFE, &ignored)
               : NULL;
}

static void announce(const ServeSettings *settings, const Asker *owner)
{
    const char *url = settings->url;
    AUTO_JSON json_t *first = make_first_token(owner, settings->owner);
    const char *token = first ? json_text_at(first, "token") : "TOKEN";
    say("serving on %s\n"
        "%s\n"
        "  the console  %s/%s%s\n"
        "  E2B's SDKs   export E2B_API_URL=%s E2B_SANDBOX_URL=%s E2B_API_KEY=%s\n"
        "  MCP          %s/mcp, with the header `Authorization: Bearer TOKEN`",
        url,
        first ? "This first token has every role but custodian. It is shown only now."
              : "To sign in, make a token: cloche token create NAME --role operator",
        url, first ? "#token=" : "", first ? token : "", url, url, token, url);
    if (settings->json) {
        AUTO_JSON json_t *ready = json_pack("{ss}", "url", url);
        json_dumpf(ready, stdout, JSON_COMPACT);
        puts("");
        fflush(stdout);
    }
}

static void await_signal(int signals)
{
    struct signalfd_siginfo received;
    (void)!TEMP_FAILURE_RETRY(read(signals, &received, sizeof received));
}

// A second signal ends the wait.
static void let_requests_finish(int signals, int64_t grace)
{
    listener_drain();
    if (listener_requests())
        say("shutting down, once the open requests have ended");
    for (int64_t last = monotonic_now() + grace; listener_requests() && monotonic_now() < last;)
        if (poll(&(struct pollfd){signals, POLLIN, 0}, 1, 10) > 0)
            return;
}

static bool serve_until_stopped(const ServeSettings *settings, int signals, Error *error)
{
    Asker owner = ASKER_ON_HOST;
    owner.project = project_named(DEFAULT_PROJECT, error);
    if (!owner.project || !audit_change(&owner, "server.start", NULL, error) ||
        !fleet_open(settings->most_sandboxes, settings->spares, error))
        return false;
    bool ok = listener_open(&settings->listener, error);
    if (ok) {
        box_warm_up(owner.project, BASE_TEMPLATE);
        announce(settings, &owner);
        await_signal(signals);
        let_requests_finish(signals, settings->grace);
    }
    fleet_end_all();
    let_requests_finish(signals, SECOND);
    listener_close();
    fleet_close();
    audit_flush();
    return audit_change(&owner, "server.stop", NULL, error) && ok;
}

static int be_front(void *context)
{
    const ServeSettings *settings = context;
    Error error;
    projects_open(&settings->household);
    AUTO_CLOSE int signals = front_confine(&settings->household, &error);
    bool ok = signals >= 0 && database_open(&settings->household.state, &error) &&
              routes_open(operations, &error) && serve_until_stopped(settings, signals, &error);
    if (!ok)
        say("%s", error.text);
    routes_close();
    database_close();
    return ok ? EXIT_PASS : EXIT_BAD_INPUT;
}

int serve_main(char **words)
{
    static ServeSettings settings;
    int exit_code = serve_settings_read(words, &settings);
    return exit_code >= 0 ? exit_code
                          : steward_run(&settings.household,
                                        &(Front){be_front, &settings, settings.listener.socket});
}
