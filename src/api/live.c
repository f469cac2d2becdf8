// Stepping in on the project's live runs, whoever started them.
#include <string.h>

#include "api/api.h"
#include "base/files.h"
#include "fleet/fleet.h"
#include "http/routes.h"
#include "net/host.h"
#include "record/reader.h"
#include "team/audit.h"

// With NULL for one that has just ended, or does not answer.
static json_t *status_of(const Asker *asker, const char *id, bool with_processes, Error *error)
{
    return run_ask(asker, id, json_pack("{ss sb}", "do", "status", "processes", with_processes),
                   error);
}

static bool require_live(const Request *request, Error *error)
{
    const char *id = request_given(request, "id");
    AUTO_CLOSE int folder = record_named(request, NULL, error);
    return folder >= 0 && (run_is_live(&request->asker.project->state, id) ||
                           refuse(error, STATUS_CONFLICT, "run %s has ended", id));
}

static bool reply_from_run(Request *request, json_t *reply, Error *error)
{
    if (!reply && error->code >= STATUS_BROKEN)
        error->code = STATUS_CONFLICT;
    return reply_json(request, STATUS_OK, reply);
}

static bool show_status(Request *request, Error *error)
{
    return require_live(request, error) &&
           reply_from_run(request,
                          status_of(&request->asker, request_given(request, "id"), true, error),
                          error);
}

// An operator's are the sandboxes, and an evaluator's the rest.
static bool may_step_in(const Request *request, Error *error)
{
    AUTO_CLOSE int folder = record_named(request, NULL, error);
    AUTO_JSON json_t *start = record_first_event(folder);
    bool is_sandbox = strcmp(json_text_at(start, "kind"), "run") == 0;
    return request->asker.roles & (is_sandbox ? ROLE_OPERATOR : ROLE_EVALUATOR) ||
           refuse(error, STATUS_FORBIDDEN, "this run is for the role %s to control",
                  is_sandbox ? "operator" : "evaluator");
}

static void await_seal(const Request *request, const char *id)
{
    for (int64_t last = monotonic_now() + 60 * SECOND;
         run_is_live(&request->asker.project->state, id) && monotonic_now() < last &&
         asker_rest(&request->asker, 2 * MILLISECOND, &(Error){0});)
        continue;
}

static bool step_in(Request *request, Error *error)
{
    const char *id = request_given(request, "id"),
               *verb = request->target.steps.items[request->target.steps.count - 1];
    AUTO_FREE char *action = format("run.%s", verb);
    if (!require_live(request, error) || !may_step_in(request, error) ||
        !audit_run(&request->asker, action, id, error))
        return false;
    json_t *reply = run_ask(
        &request->asker, id,
        json_pack("{ss sO*}", "do", verb, "reason", json_at(request->body, "reason")), error);
    AUTO_BOX Box *box = fleet_find(request->asker.project, id);
    if (reply && box)
        box->is_held = strcmp(verb, "pause") == 0;
    if (reply && box && strcmp(verb, "resume") == 0)
        box_note_resumed(box, 0);
    if (reply && strcmp(verb, "stop") == 0)
        await_seal(request, id);
    return reply_from_run(request, reply, error);
}

// A sandbox of the server's that cannot ask is left asleep.
static Strings runs_that_may_ask(const Project *project)
{
    AUTO_STRINGS Strings names = {0};
    Strings ids = {0};
    list_folder(project->state.active, ".", &names);
    EACH (name, &names)
        if (is_run_id(*name) && fleet_may_ask(*name) && run_is_live(&project->state, *name))
            strings_add(&ids, *name);
    return ids;
}

static json_t *gather_questions(const Asker *asker)
{
    AUTO_STRINGS Strings ids = runs_that_may_ask(asker->project);
    json_t *questions = json_array();
    EACH (id, &ids) {
        AUTO_JSON json_t *status = status_of(asker, *id, false, &(Error){0});
        EACH_JSON (question, json_at(status, "questions")) {
            json_object_set_new((json_t *)question, "run", json_string(*id));
            json_array_append(questions, (json_t *)question);
        }
    }
    return questions;
}

static bool list_approvals(Request *request, Error *error)
{
    (void)error;
    return reply_json(request, STATUS_OK, listing("approvals", gather_questions(&request->asker)));
}

static bool answer(Request *request, const json_t *question, bool allows, Error *error)
{
    const char *run = json_text_at(question, "run");
    Host host;
    if (allows &&
        (!host_parse(json_text_at(question, "host"), &host, error) || host_is_inward(&host)))
        return refuse(error, STATUS_FORBIDDEN,
                      "%s is no public address; only `cloche approve` on the host lets it through",
                      json_text_at(question, "host"));
    return audit_change(&request->asker, allows ? "approval.approve" : "approval.deny",
                        json_pack("{ss sO}", "run", run, "name", json_at(question, "id")), error) &&
           reply_from_run(request,
                          run_ask(&request->asker, run,
                                  json_pack("{ss sO sb sO* sO*}", "do", "answer", "question",
                                            json_at(question, "id"), "allows", allows, "for_run",
                                            json_at(request->body, "for_run"), "reason",
                                            json_at(request->body, "reason")),
                                  error),
                          error);
}

static bool answer_approval(Request *request, Error *error)
{
    const Strings *steps = &request->target.steps;
    AUTO_JSON json_t *questions = gather_questions(&request->asker);
    EACH_JSON (question, questions)
        if (json_equal(json_at(question, "id"), json_at(request->given, "id")))
            return answer(request, question, strcmp(steps->items[steps->count - 1], "approve") == 0,
                          error);
    return refuse(error, STATUS_NOT_FOUND,
                  "no question '%s' is waiting; it may have run out of time",
                  request_given(request, "id"));
}

const Operation api_live_operations[] = {
    {"showStatus", show_status},
    {"stepIn", step_in},
    {"listApprovals", list_approvals},
    {"answerApproval", answer_approval},
    {0},
};
