#include <string.h>

#include "api/api.h"
#include "base/clock.h"
#include "config/yaml.h"

#define PATIENCE (5 * SECOND)
enum {
    MOST_CHORES = 8
};

static bool run_chore(const Request *request, const char *verb, json_t *order, Job *job,
                      Error *error)
{
    Project *project = request->asker.project;
    AUTO_JSON json_t *owned = order;
    *job = (Job)NO_JOB;
    for (int64_t last = monotonic_now() + PATIENCE; !quota_take(&project->chores, 1, MOST_CHORES);)
        if (monotonic_now() > last || !asker_rest(&request->asker, 10 * MILLISECOND, error))
            return refuse(error, STATUS_FULL, "the project has %d such requests under way",
                          MOST_CHORES);
    bool ok =
        job_start(job, project->name, verb, json_incref(owned), error) && job_await_end(job, error);
    project->chores--;
    return ok;
}

json_t *ask_steward(const Request *request, const char *verb, json_t *order, Error *error)
{
    AUTO_JOB Job job;
    return run_chore(request, verb, order, &job, error) ? job_result(&job, error) : NULL;
}

bool reply_with_product(Request *request, const char *verb, json_t *order, const char *type,
                        const char *name, Error *error)
{
    AUTO_JOB Job job;
    return run_chore(request, verb, order, &job, error) &&
           reply_file(request, &job.output, type, name);
}

json_t *settings_in(const Request *request, const char *key, Error *error)
{
    json_t *value = json_at(request->body, key);
    if (!json_is_string(value))
        return value ? json_incref(value) : json_object();
    return yaml_read_json(
        key, &(Buffer){(char *)json_string_value(value), json_string_length(value)}, error);
}
