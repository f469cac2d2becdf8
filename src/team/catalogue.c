#include "team/catalogue.h"

#include <string.h>

#include "base/path.h"
#include "steward/templates.h"
#include "team/documents.h"

// What E2B's interpreter SDK asks for unless it is told otherwise.
#define INTERPRETER_TEMPLATE "code-interpreter-v1"

json_t *catalogue_find(const Project *project, const char *name, Error *error)
{
    json_t *template = document_get(project, TEMPLATE_KIND, name, error);
    if (template || error->code != STATUS_NOT_FOUND)
        return template;
    if (template_offered(projects_household(), project->name, name))
        return json_pack("{ss ss ss}", "name", name, "source", "host", "base", name);
    if (strcmp(name, INTERPRETER_TEMPLATE) == 0)
        return catalogue_find(project, BASE_TEMPLATE, error);
    return refuse_null(error, STATUS_NOT_FOUND,
                       "template '%.100s' was not found; GET /v1/policies lists them", name);
}

json_t *catalogue_list(const Project *project, Error *error)
{
    json_t *templates = documents_list(project, TEMPLATE_KIND, error), *policy;
    AUTO_STRINGS Strings names = {0};
    EACH_JSON (template, templates)
        strings_add(&names, json_text_at(template, "name"));
    const char *key;
    json_object_foreach (projects_household()->templates, key, policy) {
        const char *name = path_name(key);
        if (templates && template_offered(projects_household(), project->name, name) == policy &&
            !strings_has(&names, name))
            json_array_append_new(templates, catalogue_find(project, name, error));
    }
    return templates;
}

json_t *catalogue_recipe(const json_t *template, json_t *narrow)
{
    return json_pack("{sO sO* sO*}", "base", json_at(template, "base"), "policy",
                     json_at(template, "policy"), "narrow",
                     json_object_size(narrow) ? narrow : NULL);
}
