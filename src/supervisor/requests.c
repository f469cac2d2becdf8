// What other commands may ask of a live run.
#include <fcntl.h>
#include <string.h>

#include "policy/environment.h"
#include "supervisor/loop.h"

enum {
    MOST_LISTED = 300,
    EXEC_ORDERS = 0, // places among the descriptors of an exec
    EXEC_FIRST_PIPE = 2,
};

// Adds to `reply`, or fails.
typedef bool Service(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error);

static json_t *describe_question(const Question *question)
{
    return json_pack("{ss ss si}", "id", question->id, "host", question->host.name, "port",
                     question->host.port);
}

static json_t *list_processes(const Sandbox *sandbox)
{
    json_t *list = json_array();
    Processes processes = processes_list(sandbox->meter.proc);
    EACH (process, &processes)
        if (json_array_size(list) < MOST_LISTED)
            json_array_append_new(list, json_pack("{si si sI so}", "pid", process->pid, "parent",
                                                  process->parent, "memory_bytes",
                                                  (json_int_t)process->memory, "command",
                                                  json_text(process->command)));
    free(processes.items);
    return list;
}

static bool serve_status(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    (void)actor, (void)error;
    const Sandbox *sandbox = loop->sandbox;
    ProcessTotals totals = processes_sample(sandbox->meter.proc);
    json_t *questions = json_array();
    EACH (question, &loop->questions)
        if (!question->answer)
            json_array_append_new(questions, describe_question(question));
    json_object_update_new(reply, json_pack("{sI sI sI so}", "tasks",
                                            (json_int_t)(totals.tasks ? totals.tasks - 1 : 0),
                                            "memory_bytes", (json_int_t)totals.anonymous, "flags",
                                            (json_int_t)sandbox->journal.totals[SEEN_FLAG].recorded,
                                            "questions", questions));
    if (json_is_true(json_at(visit->request, "processes")))
        json_object_set_new(reply, "processes", list_processes(sandbox));
    return true;
}

static bool serve_pause(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    (void)visit;
    bool ok = intervene_pause(loop, actor, error);
    json_object_set_new(reply, "method", json_string(loop->sandbox->freezer.method));
    return ok;
}

static bool serve_resume(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    (void)visit, (void)reply;
    return intervene_resume(loop, actor, error);
}

// The visitor's socket stays open until the record is sealed.
static bool serve_stop(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    (void)reply, (void)error;
    intervene_stop(loop, actor);
    *APPEND(&loop->sandbox->control.waiting) = fcntl(visit->socket, F_DUPFD_CLOEXEC, 0);
    return true;
}

static bool serve_answer(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    GateAnswer answer = {.allows = json_is_true(json_at(visit->request, "allows")),
                         .is_for_run = json_is_true(json_at(visit->request, "for_run"))};
    EACH (question, &loop->questions) {
        if (strcmp(question->id, json_text_at(visit->request, "question")) != 0)
            continue;
        json_object_set_new(reply, "question", describe_question(question));
        return question_answer(loop, question, answer, actor, error);
    }
    return true;
}

// The command gets the run's own folder and variables, and only the visitor's kind of terminal.
static bool serve_exec(Loop *loop, Visit *visit, const Actor *actor, json_t *reply, Error *error)
{
    (void)reply;
    Sandbox *sandbox = loop->sandbox;
    PassedFds *passed = &visit->passed;
    if (loop->paused_at)
        return fail(error, "run %s is paused; resume it first", sandbox->id.text);
    __attribute__((cleanup(orders_free))) Orders orders = {0};
    if (passed->count < EXEC_FIRST_PIPE || !orders_load(passed->fds[EXEC_ORDERS], &orders, error))
        return fail(error, "run %s was started by another build of cloche", sandbox->id.text);
    replace_text(&orders.folder.items[0], copy_text(sandbox->orders.folder.items[0]));
    orders.settings.account = sandbox->orders.settings.account;
    bool has_term = environment_get(&orders.environment, "TERM");
    EACH (variable, &sandbox->orders.environment)
        if (!has_term || strncmp(*variable, "TERM=", strlen("TERM=")) != 0)
            strings_add(&orders.environment, *variable);
    close_fd(&passed->fds[EXEC_ORDERS]);
    passed->fds[EXEC_ORDERS] = orders_store(&orders, error);
    if (passed->fds[EXEC_ORDERS] < 0)
        return false;
    for (size_t i = EXEC_FIRST_PIPE; i < passed->count; i++)
        identity_give(&sandbox->identity, passed->fds[i], "");
    intervention_record(
        sandbox, "exec", actor,
        json_pack("{so}", "command", record_texts(&sandbox->record, &orders.command)));
    return message_send(sandbox->channel, MESSAGE_EXEC, 0, passed) ||
           fail_errno(error, "cannot reach the sandbox");
}

static bool serve(Loop *loop, Visit *visit, json_t *reply, Error *error)
{
    static const struct {
        const char *name;
        Service *serve;
        bool needs_workload;
    } services[] = {
        {"status", serve_status, false}, {"stop", serve_stop, false},
        {"pause", serve_pause, true},    {"resume", serve_resume, true},
        {"answer", serve_answer, true},  {"exec", serve_exec, true},
    };
    bool is_for_trial =
        loop->sandbox->admission && strcmp(json_text_at(visit->request, "by"), "trial") == 0;
    Actor actor = {is_for_trial ? "trial" : "user", &visit->peer,
                   json_text_at(visit->request, "reason")};
    for (size_t i = 0; i < COUNT(services); i++) {
        if (strcmp(services[i].name, json_text_at(visit->request, "do")) != 0)
            continue;
        if (services[i].needs_workload && (loop->sandbox->emptied || loop->give_up_at))
            return json_object_set_new(reply, "ended", json_true()) == 0;
        return services[i].serve(loop, visit, &actor, reply, error);
    }
    return fail(error, "run %s was started by a cloche that cannot do that",
                loop->sandbox->id.text);
}

void request_serve(Loop *loop, int *visitor)
{
    __attribute__((cleanup(visit_free))) Visit visit;
    if (!control_receive(visitor, &visit))
        return;
    json_t *reply = json_pack("{ss}", "id", loop->sandbox->id.text);
    Error error;
    if (!serve(loop, &visit, reply, &error))
        json_object_set_new(reply, "error", json_text(error.text));
    bool is_ending = loop->sandbox->emptied || loop->give_up_at;
    json_object_set_new(reply, "state",
                        json_string(is_ending         ? "ending"
                                    : loop->paused_at ? "paused"
                                                      : "running"));
    control_reply(&visit, reply);
}
