#include "fleet/box.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "record/reader.h"
#include "supervisor/control.h"

Box *box_hold(Box *box)
{
    box->holders++;
    return box;
}

void box_drop(Box **held)
{
    Box *box = *held;
    *held = NULL;
    if (!box || --box->holders)
        return;
    json_decref(box->policy);
    json_decref(box->metadata);
    free(box->template);
    free(box->user);
    free(box->request_key);
    free(box->model);
    strings_free(&box->variables);
    free(box->guests.items);
    free(box->fixtures.items);
    free(box);
}

// E2B's SDKs look for these words.
bool box_fail_as_gone(const Project *project, const char *id, Error *error)
{
    AUTO_CLOSE int record =
        project && is_run_id(id) ? openat(project->state.runs, id, OPEN_FOLDER) : -1;
    AUTO_JSON json_t *end = record < 0 ? NULL : record_last_event(record);
    const char *why = json_text_at(end, "outcome.message");
    return refuse(error, STATUS_GONE_INSIDE, "sandbox %.12s was not found%s%.*s", id,
                  *why ? ": it was " : "", (int)strcspn(why, ";"), why);
}

static json_t *in_name_of(const Asker *asker, json_t *request)
{
    json_object_set_new(request, "caller",
                        json_pack("{ss ss*}", "who", asker->name, "token",
                                  *asker->token.text ? asker->token.text : NULL));
    return request;
}

static json_t *await_reply(const Project *project, const char *id, int socket, Error *error)
{
    AUTO_CLOSE int owned = socket;
    json_t *reply = owned < 0 ? NULL : control_await(owned, id, error);
    if (!reply && error->code == ESRCH)
        box_fail_as_gone(project, id, error);
    else if (!reply && (error->code == EPERM || (error->code == EAGAIN && owned < 0)))
        error->code = STATUS_CONFLICT;
    else if (!reply && !error->code)
        error->code = STATUS_TIMED_OUT;
    return reply;
}

json_t *run_ask(const Asker *asker, const char *id, json_t *request, Error *error)
{
    int socket = control_send(&asker->project->state, id, in_name_of(asker, request), NULL, error);
    return await_reply(asker->project, id, socket, error);
}

json_t *box_ask(Box *box, const Asker *asker, json_t *request, const PassedFds *passed,
                Error *error)
{
    pthread_mutex_lock(&box->calling);
    int socket =
        control_send(&box->project->state, box->id.text, in_name_of(asker, request), passed, error);
    json_t *reply = await_reply(box->project, box->id.text, socket, error);
    pthread_mutex_unlock(&box->calling);
    return reply;
}

bool fixture_add(Box *box, Fixture *fixture, size_t most, Error *error)
{
    AUTO_FLEET_LOCK;
    size_t count = 0;
    EACH (other, &box->fixtures)
        count += (*other)->kind == fixture->kind;
    if (box->has_ended)
        return box_fail_as_gone(NULL, box->id.text, error);
    if (count >= most)
        return refuse(error, STATUS_FULL, "a sandbox has at most %zu %s at once; end one", most,
                      fixture->kind);
    fixture->holders++;
    *APPEND(&box->fixtures) = fixture;
    return true;
}

Fixture *fixture_find(Box *box, const char *kind, const char *id)
{
    AUTO_FLEET_LOCK;
    EACH (fixture, &box->fixtures)
        if ((*fixture)->kind == kind && strcmp((*fixture)->id, id) == 0) {
            (*fixture)->holders++;
            return *fixture;
        }
    return NULL;
}

Fixtures fixtures_of(Box *box, const char *kind)
{
    AUTO_FLEET_LOCK;
    Fixtures found = {0};
    EACH (fixture, &box->fixtures)
        if ((*fixture)->kind == kind) {
            (*fixture)->holders++;
            *APPEND(&found) = *fixture;
        }
    return found;
}

void fixtures_drop(Fixtures *fixtures)
{
    EACH (fixture, fixtures)
        fixture_drop(*fixture);
    free(fixtures->items);
}

static bool take_off(Box *box, const Fixture *fixture)
{
    AUTO_FLEET_LOCK;
    EACH (each, &box->fixtures)
        if (*each == fixture) {
            size_t after = (size_t)(box->fixtures.items + --box->fixtures.count - each);
            memmove(each, each + 1, after * sizeof(Fixture *));
            return true;
        }
    return false;
}

void fixture_remove(Box *box, Fixture *fixture)
{
    if (take_off(box, fixture))
        fixture_drop(fixture);
}

void fixture_drop(Fixture *fixture)
{
    if (fixture && !--fixture->holders)
        fixture->destroy(fixture);
}
