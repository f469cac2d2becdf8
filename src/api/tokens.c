#include "team/tokens.h"

#include "api/api.h"

static json_t *describe_use(const Project *project)
{
    return json_pack("{sI sI sI}", "sandboxes", (json_int_t)project->sandboxes, "memory",
                     (json_int_t)project->memory, "evaluations", (json_int_t)project->evaluations);
}

static bool who_am_i(Request *request, Error *error)
{
    const Project *project = request->asker.project;
    Quota quota;
    json_t *token = project_quota(project, &quota, error)
                        ? token_describe(request->asker.token.text, error)
                        : NULL;
    json_object_update_new(token, json_pack("{so so ss}", "quota", quota_describe(&quota), "used",
                                            describe_use(project), "version", CLOCHE_VERSION));
    return reply_json(request, STATUS_OK, token);
}

static bool list(Request *request, Error *error)
{
    return reply_json(request, STATUS_OK,
                      listing("tokens", tokens_list(request->asker.project, error)));
}

// Otherwise an admin would be one step from the weights.
static bool create(Request *request, Error *error)
{
    unsigned roles = roles_of(json_at(request->body, "roles"));
    if (roles & ROLE_CUSTODIAN)
        return refuse(error, STATUS_FORBIDDEN,
                      "a custodian's token is made only on the host, with `cloche token create`");
    int64_t life = request_number(request, "expires_in", USUAL_TOKEN_LIFE / SECOND) * SECOND;
    return reply_json(
        request, STATUS_CREATED,
        token_create(&request->asker, json_text_at(request->body, "name"), roles, life, error));
}

static bool revoke_token(Request *request, Error *error)
{
    return token_revoke(&request->asker, request_given(request, "id"), error) &&
           reply_empty(request, STATUS_NO_CONTENT);
}

const Operation api_token_operations[] = {
    {"whoAmI", who_am_i},
    {"listTokens", list},
    {"createToken", create},
    {"revokeToken", revoke_token},
    {0},
};
