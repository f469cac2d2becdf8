#include "team/audit.h"

#include <pthread.h>

#include "base/clock.h"
#include "ledger/ledger.h"
#include "steward/job.h"

// The ledger is never pruned, so neither a stranger nor a loop may fill the disk with it.
#define STRANGERS_PERIOD (10 * SECOND)
#define MEMBERS_PERIOD SECOND
enum {
    STRANGERS_BURST = 200,
    MEMBERS_BURST = 2000,
};

static RefusalBucket strangers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool enter(const Project *project, json_t *fields, Error *error)
{
    if (jobs_are_linked())
        return steward_note(project ? project->name : DEFAULT_PROJECT, fields, error);
    return ledger_note(project ? &project->state : &projects_household()->state, SERVER_ENTRY,
                       fields, error);
}

static json_t *fields_for(const Asker *asker, const char *action)
{
    return json_pack("{ss ss*}", "action", action, "token",
                     *asker->token.text ? asker->token.text : NULL);
}

bool audit_change(const Asker *asker, const char *action, json_t *details, Error *error)
{
    json_t *fields = fields_for(asker, action);
    if (details)
        json_object_update_new(fields, details);
    return enter(asker->project, fields, error);
}

bool audit_run(const Asker *asker, const char *action, const char *run, Error *error)
{
    return audit_change(asker, action, json_pack("{ss}", "run", run), error);
}

static bool has_room(RefusalBucket *bucket, int64_t burst, int64_t period)
{
    pthread_mutex_lock(&lock);
    int64_t now = monotonic_now();
    int64_t earned = bucket->refilled_at ? (now - bucket->refilled_at) / period : burst;
    bucket->refilled_at = earned ? now : bucket->refilled_at;
    bucket->tokens = bucket->tokens + earned < burst ? bucket->tokens + earned : burst;
    bool has_one = bucket->tokens > 0;
    bucket->tokens -= has_one;
    bucket->folded += !has_one;
    pthread_mutex_unlock(&lock);
    return has_one;
}

void audit_refusal(const Asker *asker, const char *route, int status)
{
    Project *project = asker->project;
    if (project)
        project->refused++;
    if (project ? !has_room(&project->refusals, MEMBERS_BURST, MEMBERS_PERIOD)
                : !has_room(&strangers, STRANGERS_BURST, STRANGERS_PERIOD))
        return;
    json_t *fields = fields_for(asker, "refuse");
    json_object_update_new(fields, json_pack("{ss* si}", "route", route, "status", status));
    enter(project, fields, &(Error){0});
}

static void flush_one(const Project *project, RefusalBucket *bucket)
{
    pthread_mutex_lock(&lock);
    int64_t count = bucket->folded;
    bucket->folded = 0;
    pthread_mutex_unlock(&lock);
    if (count)
        enter(project, json_pack("{ss sI}", "action", "refuse", "count", (json_int_t)count),
              &(Error){0});
}

void audit_flush(void)
{
    flush_one(NULL, &strangers);
    Project *project;
    for (size_t i = 0; (project = project_at(i)); i++)
        flush_one(project, &project->refusals);
}
