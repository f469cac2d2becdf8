// A visitor's command gets the run's own folder, variables and account, below what it asks for.
#include <string.h>

#include "policy/environment.h"
#include "supervisor/loop.h"

#define FULL_RECORD ((int64_t)(1024 * MIB))
enum {
    MOST_SECRETS = 1000,
    EXEC_ORDERS = 0, // places among the descriptors
    EXEC_CHANNEL,
    EXEC_FIRST_PIPE,
};

bool visitor_has_room(const Loop *loop, Error *error)
{
    const char *id = loop->sandbox->id.text;
    if (loop->paused_at)
        return fail(error, "run %s is paused; resume it first", id);
    return loop->sandbox->record.event_bytes < FULL_RECORD ||
           fail(error, "the record of run %s is full; go on in a new one", id);
}

void visitor_note_secrets(Sandbox *sandbox, const Strings *variables)
{
    AUTO_STRINGS Strings found = {0};
    EACH (variable, variables)
        if (strchr(*variable, '='))
            environment_secrets(&(Strings){variable, 1}, &found);
    EACH (secret, &found) {
        if (strings_has(&sandbox->secrets, *secret))
            continue;
        if (sandbox->secrets.count < MOST_SECRETS)
            strings_add(&sandbox->secrets, *secret);
        else
            journal_note_gap(&sandbox->journal, "it was given too many secrets to scrub them all");
    }
}

// A server sends these, and must not be able to hand a file of the host's in, or have it given
// away.
static bool has_only_pipes(const PassedFds *passed)
{
    struct stat status;
    for (size_t i = EXEC_CHANNEL; i < passed->count; i++)
        if (fstat(passed->fds[i], &status) < 0 ||
            (status.st_mode & S_IFMT) != (i == EXEC_CHANNEL ? S_IFSOCK : S_IFIFO))
            return false;
    return passed->count >= EXEC_FIRST_PIPE;
}

static const char *action_of(const Orders *orders)
{
    if (!orders->settings.is_errand)
        return "exec";
    return strcmp(orders->command.items[0], "dial") == 0 ? "port" : "file";
}

static void complete_orders(const Sandbox *sandbox, Orders *orders)
{
    replace_text(&orders->folder.items[0], copy_text(sandbox->orders.folder.items[0]));
    orders->settings.account = sandbox->orders.settings.account;
    strings_free(&orders->environment);
    EACH (variable, &sandbox->orders.environment)
        strings_add(&orders->environment, *variable);
}

static void record_visit(Sandbox *sandbox, const Orders *orders, const Actor *actor)
{
    const Record *record = &sandbox->record;
    visitor_note_secrets(sandbox, &orders->added);
    intervention_record(
        sandbox, action_of(orders), actor,
        json_pack("{so so*}", "command", record_texts(record, &orders->command), "user",
                  orders->user.count ? record_text(record, orders->user.items[0]) : NULL));
}

bool visitor_admit(Loop *loop, Visit *visit, const Actor *actor, Error *error)
{
    Sandbox *sandbox = loop->sandbox;
    PassedFds *passed = &visit->passed;
    __attribute__((cleanup(orders_free))) Orders orders = {0};
    if (!visitor_has_room(loop, error))
        return false;
    if (!has_only_pipes(passed) || !orders_load(passed->fds[EXEC_ORDERS], &orders, error) ||
        !orders.command.count)
        return fail(error, "run %s was started by another build of cloche", sandbox->id.text);
    if (sandbox->tenancy && sandbox->tenancy->weights && strcmp(action_of(&orders), "port") != 0)
        return fail(error, "run %s holds weights, and answers only through its API",
                    sandbox->id.text);
    complete_orders(sandbox, &orders);
    close_fd(&passed->fds[EXEC_ORDERS]);
    passed->fds[EXEC_ORDERS] = orders_store(&orders, error);
    if (passed->fds[EXEC_ORDERS] < 0)
        return false;
    for (size_t i = EXEC_FIRST_PIPE; i < passed->count; i++)
        identity_give(&sandbox->identity, passed->fds[i], "");
    record_visit(sandbox, &orders, actor);
    if (sandbox->journal.has_failed)
        return fail(error, "%s", sandbox->journal.failure.text);
    if (loop->is_dormant)
        meter_start(&sandbox->meter);
    loop->is_dormant = sandbox->is_spare = false;
    loop->visitors++;
    return message_send(sandbox->channel, MESSAGE_EXEC, 0, passed) ||
           fail_errno(error, "cannot reach the sandbox");
}
