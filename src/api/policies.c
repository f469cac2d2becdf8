// Templates. Each is the ceiling of what a request may ask for.
#include <string.h>

#include "api/api.h"
#include "steward/templates.h"
#include "team/catalogue.h"
#include "team/documents.h"

static json_t *settle(const Request *request, const json_t *template, Error *error)
{
    return ask_steward(request, "settle", catalogue_recipe(template, NULL), error);
}

// An admin's variables may be credentials, and only sandboxes need their values.
static json_t *as_shown(const Request *request, json_t *template)
{
    if (!(request->asker.roles & ROLE_ADMIN))
        json_object_del(template, "policy");
    return template;
}

static bool list(Request *request, Error *error)
{
    json_t *templates = catalogue_list(request->asker.project, error);
    EACH_JSON (template, templates)
        as_shown(request, (json_t *)template);
    return reply_json(request, STATUS_OK, listing("policies", templates));
}

static bool show(Request *request, Error *error)
{
    json_t *template =
        catalogue_find(request->asker.project, request_given(request, "name"), error);
    json_t *settled = template ? settle(request, template, error) : NULL;
    json_object_set_new(template, settled ? "settled" : "problem",
                        settled ? settled : json_text(error->text));
    return reply_json(request, STATUS_OK, as_shown(request, template));
}

static bool put(Request *request, Error *error)
{
    const json_t *body = request->body;
    const char *base = json_text_at(body, "base"), *name = request_given(request, "name");
    // Those who ask for that name count on the host's protections.
    if (template_offered(projects_household(), request->asker.project->name, name)) {
        if (*base && strcmp(base, name) != 0)
            return refuse(error, STATUS_FORBIDDEN,
                          "the host offers '%s', so that is its base; choose another name", name);
        base = name;
    }
    AUTO_JSON json_t *policy = settings_in(request, "policy", error);
    AUTO_JSON json_t *template =
        json_pack("{ss ss ss sO sO* sO*}", "name", name, "source", "admin", "base",
                  *base ? base : BASE_TEMPLATE, "policy", policy, "user", json_at(body, "user"),
                  "description", json_at(body, "description"));
    AUTO_JSON json_t *settled = policy ? settle(request, template, error) : NULL;
    AUTO_TRANSACTION Transaction transaction = {0};
    if (!settled || !transaction_begin(&transaction, error) ||
        !document_commit(&transaction, &request->asker, TEMPLATE_KIND, "set", template, error))
        return false;
    json_object_set(template, "settled", settled);
    return reply_json(request, STATUS_OK, json_incref(template));
}

static bool remove_policy(Request *request, Error *error)
{
    const char *name = request_given(request, "name");
    AUTO_TRANSACTION Transaction transaction = {0};
    AUTO_JSON json_t *template =
        transaction_begin(&transaction, error)
            ? document_get(request->asker.project, TEMPLATE_KIND, name, error)
            : NULL;
    return template &&
           document_commit_removal(&transaction, &request->asker, TEMPLATE_KIND, name, error) &&
           reply_empty(request, STATUS_NO_CONTENT);
}

const Operation api_policy_operations[] = {
    {"listPolicies", list},
    {"showPolicy", show},
    {"putPolicy", put},
    {"removePolicy", remove_policy},
    {0},
};
