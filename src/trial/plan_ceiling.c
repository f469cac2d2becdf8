#include "trial/plan_ceiling.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/places.h"
#include "policy/isolation.h"

// Wherever work mounts a path, it is the host's path that is granted.
static bool check_shares(const Strings *shares, Error *error)
{
    EACH (value, shares) {
        __attribute__((cleanup(shared_path_free))) SharedPath share = policy_share(*value);
        if (strcmp(share.source, share.destination) != 0)
            return fail(error, "a ceiling names the host's paths alone; drop ':%s'",
                        share.destination);
    }
    return true;
}

static bool finish_ceiling(void *group, Error *error)
{
    const Policy *policy = group;
    if (policy->trial || policy->oversight.learn)
        return fail(error, "trial and learn bound nothing; remove them");
    if (policy->no_workspace && policy->workspace)
        return fail(error, "workspace and no-workspace are both set; keep one of them");
    if (policy->network.proxy && strchr(policy->network.proxy, '@'))
        return fail(error,
                    "a plan is handed to others, so its proxy can have no password; remove it");
    return check_shares(&policy->ro, error) && check_shares(&policy->rw, error);
}

const Group ceiling_group = {policy_fields, sizeof(Policy), finish_ceiling};

static bool add_defaults(Policy *policy, Error *error)
{
    policy->changes = policy->changes ? policy->changes : CHANGES_DISCARD;
    policy->limits = policy->limits ? policy->limits : LIMITS_AUTO;
    policy->output_limit = policy->output_limit ? policy->output_limit : (int64_t)MIB;
    if (policy->workspace || policy->no_workspace)
        return true;
    AUTO_FREE char *home = home_folder();
    AUTO_FREE char *real_home = real_path(home);
    policy->workspace = expand_path(".");
    return !path_below(policy->workspace, real_home) ||
           fail(error,
                "the plan's folder, %s, holds your home; add `workspace: DIR` or `no-workspace: "
                "true`",
                policy->workspace);
}

// Each run draws its own canaries for decoys, and with them comes a leak rule.
static bool settle_guards(Policy *policy, const char *workspace, Error *error)
{
    Strings *canaries = &policy->network.canary;
    size_t written = canaries->count;
    EACH (path, &policy->hide)
        replace_text(path, path_from_workspace(workspace, *path));
    bool ok = oversight_settle(&policy->oversight, workspace, &policy->network, error) &&
              network_settle(&policy->network, error);
    while (canaries->count > written)
        replace_text(&canaries->items[--canaries->count], NULL);
    return ok;
}

json_t *ceiling_settle(Policy *policy, const Policy *base, Error *error)
{
    int trace = policy->oversight.trace;
    if ((!base && !(add_defaults(policy, error) && isolation_settle(policy, error))) ||
        !settle_guards(policy, base && !policy->workspace ? base->workspace : policy->workspace,
                       error))
        return NULL;
    if (base)
        policy->oversight.trace = trace;
    json_t *ceiling = ceiling_form(policy);
    ceiling_fix_paths(ceiling);
    return ceiling;
}
