#include "steward/templates.h"

#include <string.h>

#include "base/path.h"
#include "base/places.h"
#include "steward/refusal.h"
#include "steward/yaml_text.h"
#include "trial/plan_ceiling.h"

#define USUAL_MEMORY ((int64_t)(2048 * MIB))
#define USUAL_DISK ((int64_t)(2048 * MIB))
enum {
    USUAL_PIDS = 1024
};

static void expand_home(char **path)
{
    if (path_below("~", *path))
        replace_text(path, expand_path(*path));
}

// A sandbox's home is not the owner's, so "~" is settled now wherever it means the host's files.
static void settle_hosts_side(Policy *policy)
{
    EACH (path, &policy->hide)
        expand_home(path);
    EACH (path, &policy->oversight.watch)
        expand_home(path);
    EACH (mask, &policy->oversight.mask)
        expand_home(&mask->path);
    AUTO_JSON json_t *form = ceiling_form(policy);
    EACH (path, &policy->oversight.tripwire) {
        AUTO_FREE char *whole = expand_path(*path);
        if (policy_shows(form, whole))
            expand_home(path);
    }
    EACH (variable, &policy->env)
        if (!strchr(*variable, '=') && getenv(*variable))
            replace_text(variable, format("%s=%s", *variable, getenv(*variable)));
}

static bool load_settled(const json_t *written, Policy *policy, json_t **ceiling, Error *error)
{
    return yaml_text_load("policy", written, policy_fields, policy, error) &&
           (*ceiling = ceiling_settle(policy, NULL, error));
}

bool template_offer(Household *household, const char *name, Policy *policy, Error *error)
{
    if (policy->save_image || policy->oversight.learn || policy->network.replay ||
        policy->changes == CHANGES_ASK)
        return fail(error,
                    "save-image, learn, replay and `changes: ask` are for single runs; remove it");
    policy->no_workspace |= !policy->workspace;
    policy->memory = policy->memory ? policy->memory : USUAL_MEMORY;
    policy->disk = policy->disk ? policy->disk : USUAL_DISK;
    policy->pids = policy->pids ? policy->pids : USUAL_PIDS;
    if (household->accepts_weaker && !policy_accepts_weaker(policy, "landlock"))
        strings_add(&policy->accept_weaker, "landlock");
    settle_hosts_side(policy);
    json_t *written = policy_written(policy);
    json_object_set_new(written, "preset", json_from_texts(&policy->network.preset));
    json_object_set_new(household->templates, name, written);
    AUTO_POLICY Policy again = {0};
    AUTO_JSON json_t *ceiling = NULL;
    return load_settled(written, &again, &ceiling, error);
}

const json_t *template_offered(const Household *household, const char *project, const char *name)
{
    AUTO_FREE char *own = format("%s/%s", project, name);
    const json_t *policy = json_object_get(household->templates, own);
    return policy || strchr(name, '/') ? policy : json_object_get(household->templates, name);
}

// One more rule can undo another, as when it allows the rest of a host's paths.
static bool keeps_rules(const json_t *base, const json_t *ceiling, const Policy *policy,
                        Error *error)
{
    static const char *const keys[] = {"rule", "leak", "budget"};
    AUTO_JSON json_t *mixed = json_deep_copy(ceiling), *form = ceiling_form(policy);
    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_at(base, keys[i]))
            json_object_set(mixed, keys[i], json_at(base, keys[i]));
    if (!ceiling_exceeded(mixed, &(Need){.policy = form}, error))
        return true;
    error->code = STATUS_FORBIDDEN;
    return fail_within(error, "an admin cannot loosen the host's template");
}

static bool keeps_protections(const json_t *base, const json_t *ceiling, Error *error)
{
    static const char *const keys[] = {"isolation", "trace", "record-net", "trial", "changes"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        const json_t *before = json_at(base, keys[i]), *now = json_at(ceiling, keys[i]);
        bool is_stricter = choice_find("vm|files|discard", json_text_at(ceiling, keys[i]), error);
        if (before && !json_equal(before, now) && !is_stricter)
            return refuse(error, STATUS_FORBIDDEN,
                          "policy: the base template sets %s; leave it out", keys[i]);
    }
    return true;
}

json_t *template_compose(const Household *household, const char *project, const json_t *recipe,
                         Error *error)
{
    const json_t *base = template_offered(household, project, json_text_at(recipe, "base"));
    json_t *added = json_at(recipe, "policy"), *narrow = json_at(recipe, "narrow");
    if (!base)
        return refuse_null(error, STATUS_BAD_REQUEST, "the host offers no template '%.100s'",
                           json_text_at(recipe, "base"));
    AUTO_POLICY Policy policy = {0};
    AUTO_JSON json_t *ceiling = NULL;
    AUTO_JSON json_t *none = json_object();
    if ((added && !portable_check(base, added, false, error)) ||
        !yaml_text_load("policy", base, policy_fields, &policy, error) ||
        !load_settled(added ? added : none, &policy, &ceiling, error) ||
        !keeps_protections(base, ceiling, error) ||
        (added && !keeps_rules(base, ceiling, &policy, error)))
        return NULL;
    AUTO_JSON json_t *written = policy_written(&policy);
    return json_object_size(narrow) ? policy_narrow(written, ceiling, narrow, error)
                                    : json_incref(written);
}
