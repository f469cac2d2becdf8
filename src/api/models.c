// A model server is an image, a command and the paths of its API, over some weights. One person
// proposes it and a custodian approves it, since a command could hand the weights out.
#include <string.h>

#include "api/api.h"
#include "fleet/create.h"
#include "http/access.h"
#include "http/listener.h"
#include "http/relay.h"
#include "record/subject.h"
#include "team/audit.h"
#include "team/documents.h"
#include "team/tokens.h"

#define TIME_TO_LOAD (600 * SECOND)

static json_t *as_it_stands(const Asker *asker, json_t *model)
{
    AUTO_JSON json_t *nothing = json_string("");
    const char *name;
    json_t *value;
    if (!(asker->roles & ROLE_CUSTODIAN) &&
        strcmp(json_text_at(model, "proposed_by"), asker->name) != 0)
        json_object_foreach (json_at(model, "env"), name, value)
            json_object_set(json_at(model, "env"), name, nothing);
    AUTO_BOX Box *box = fleet_find_model(asker->project, json_text_at(model, "name"));
    json_object_set_new(model, "run", box ? json_string(box->id.text) : json_null());
    return model;
}

static json_t *model_named(const Request *request, Error *error)
{
    return document_get(request->asker.project, MODEL_KIND, request_given(request, "name"), error);
}

static bool list(Request *request, Error *error)
{
    json_t *models = documents_list(request->asker.project, MODEL_KIND, error);
    EACH_JSON (model, models)
        as_it_stands(&request->asker, (json_t *)model);
    return reply_json(request, STATUS_OK, listing("models", models));
}

static bool show(Request *request, Error *error)
{
    return reply_json(request, STATUS_OK,
                      as_it_stands(&request->asker, model_named(request, error)));
}

static bool complete(const Request *request, json_t *model, const json_t *settled, Error *error)
{
    const Asker *asker = &request->asker;
    AUTO_JSON json_t *other =
        document_get(asker->project, MODEL_KIND, json_text_at(model, "name"), error);
    if (other)
        return refuse(error, STATUS_CONFLICT, "there is a model '%s' already; remove it first",
                      json_text_at(model, "name"));
    AUTO_JSON json_t *weights =
        document_get(asker->project, WEIGHTS_KIND, json_text_at(model, "weights"), error);
    AUTO_JSON json_t *people = weights ? token_people(asker, error) : NULL;
    if (!people)
        return false;
    json_object_update(model, (json_t *)settled);
    json_object_set(model, "weights_sha256", json_at(weights, "sha256"));
    return json_object_update_new(
               model, json_pack("{ss ss ss ss sO}", "digest", json_digest(model).hex, "status",
                                "proposed", "proposed", timestamp(wall_now()).text, "proposed_by",
                                asker->name, "proposers", people)) == 0;
}

static bool propose(Request *request, Error *error)
{
    json_t *model = request->body;
    AUTO_JSON json_t *settled = ask_steward(request, "vet-model", json_incref(model), error);
    AUTO_TRANSACTION Transaction transaction = {0};
    return settled && transaction_begin(&transaction, error) &&
           complete(request, model, settled, error) &&
           document_commit(&transaction, &request->asker, MODEL_KIND, "propose", model, error) &&
           reply_json(request, STATUS_CREATED, json_incref(model));
}

// The digest makes sure that it is the proposal which the custodian has read.
static bool approve(Request *request, Error *error)
{
    const Asker *asker = &request->asker;
    AUTO_TRANSACTION Transaction transaction = {0};
    AUTO_JSON json_t *model =
        transaction_begin(&transaction, error) ? model_named(request, error) : NULL;
    if (!model)
        return false;
    if (!json_equal(json_at(model, "digest"), json_at(request->body, "digest")))
        return refuse(error, STATUS_CONFLICT, "that is not this model's digest; read it again");
    if (people_include(json_at(model, "proposers"), asker->name))
        return refuse(error, STATUS_FORBIDDEN,
                      "%s had a hand in this proposal, so another custodian must approve it",
                      asker->name);
    json_object_update_new(model,
                           json_pack("{ss ss ss}", "status", "approved", "approved",
                                     timestamp(wall_now()).text, "approved_by", asker->name));
    return document_commit(&transaction, asker, MODEL_KIND, "approve", model, error) &&
           reply_json(request, STATUS_OK, json_incref(model));
}

static bool end_server(const Request *request, Error *error)
{
    AUTO_BOX Box *box = fleet_find_model(request->asker.project, request_given(request, "name"));
    return !box || (audit_run(&request->asker, "model.stop", box->id.text, error) &&
                    box_finish(box, &request->asker, NULL, error));
}

static bool stop(Request *request, Error *error)
{
    AUTO_JSON json_t *model = model_named(request, error);
    return model && end_server(request, error) && reply_empty(request, STATUS_NO_CONTENT);
}

static bool forget(const Request *request, Error *error)
{
    AUTO_TRANSACTION Transaction transaction = {0};
    AUTO_JSON json_t *model =
        transaction_begin(&transaction, error) ? model_named(request, error) : NULL;
    if (model && !(request->asker.roles & ROLE_CUSTODIAN) && json_at(model, "approved"))
        return refuse(error, STATUS_FORBIDDEN, "only a custodian removes a model that is approved");
    return model && document_commit_removal(&transaction, &request->asker, MODEL_KIND,
                                            request_given(request, "name"), error);
}

static bool remove_model(Request *request, Error *error)
{
    pthread_mutex_lock(&request->asker.project->starting_model);
    bool ok = forget(request, error) && end_server(request, error);
    pthread_mutex_unlock(&request->asker.project->starting_model);
    return ok && reply_empty(request, STATUS_NO_CONTENT);
}

static bool has_path(const json_t *model, const char *path)
{
    AUTO_STRINGS Strings paths = json_to_texts(json_at(model, "paths"));
    return strings_has(&paths, path);
}

// With a `path`, only if that is one of its API's.
static Box *find_or_start(const Asker *asker, const char *name, const char *path, json_t **model,
                          Error *error)
{
    *model = document_get(asker->project, MODEL_KIND, name, error);
    if (!*model)
        return NULL;
    if (!json_at(*model, "approved"))
        return refuse_null(error, STATUS_FORBIDDEN, "no custodian has approved the model '%s'",
                           name);
    if (path && !has_path(*model, path))
        return refuse_null(error, STATUS_FORBIDDEN,
                           "%.200s is not among the paths that were approved", path);
    AUTO_JSON json_t *weights =
        document_get(asker->project, WEIGHTS_KIND, json_text_at(*model, "weights"), error);
    AUTO_BOX Box *box = fleet_find_model(asker->project, name);
    if (box && json_equal(json_at(box->policy, "digest"), json_at(*model, "digest")))
        return box_hold(box);
    if (!weights || (box && !box_finish(box, asker, "its model was removed", error)))
        return NULL;
    weights_tidy(asker->project, weights);
    return box_create_model(asker, *model, error);
}

static bool open_model(const Request *request, const char *name, const char *path, json_t **model,
                       Relaying *relaying, Error *error)
{
    pthread_mutex_lock(&request->asker.project->starting_model);
    Box *box = find_or_start(&request->asker, name, path, model, error);
    pthread_mutex_unlock(&request->asker.project->starting_model);
    *relaying =
        (Relaying){box, (int)json_number_at(*model, "port"), path, .patience = TIME_TO_LOAD};
    return box;
}

static bool fail_as_silent(const char *name, Error *error)
{
    return (error->code != STATUS_GONE_INSIDE && error->code != STATUS_CONFLICT) ||
                   strstr(error->text, "is paused")
               ? false
               : refuse(error, STATUS_CONFLICT,
                        "the server of '%s' ended, or never opened its port. Its output is not "
                        "kept, so try "
                        "its command on other weights with `cloche run`",
                        name);
}

static bool call(Request *request, Error *error)
{
    const char *name = request_given(request, "name");
    AUTO_FREE char *path = format("/%s", request_given(request, "path"));
    AUTO_JSON json_t *model = NULL;
    Relaying relaying;
    bool ok = open_model(request, name, path, &model, &relaying, error) &&
              relay_request(request, &relaying, error);
    box_drop(&relaying.box);
    return ok || fail_as_silent(name, error);
}

json_t *model_access(const Request *request, const char *name, Error *error)
{
    AUTO_JSON json_t *model = NULL;
    Relaying relaying;
    bool ok = open_model(request, name, NULL, &model, &relaying, error) &&
              relay_await_port(&request->asker, &relaying, error);
    box_drop(&relaying.box);
    int port = ok || fail_as_silent(name, error) ? listener_inner_port(error) : 0;
    AUTO_FREE char *pass = pass_for_model(&request->asker, name);
    return port ? json_pack("{ss si ss sO}", "name", name, "port", port, "key", pass, "digest",
                            json_at(model, "digest"))
                : NULL;
}

const Operation api_model_operations[] = {
    {"listModels", list},      {"showModel", show},
    {"proposeModel", propose}, {"approveModel", approve},
    {"stopModel", stop},       {"removeModel", remove_model},
    {"callModel", call},       {0},
};
