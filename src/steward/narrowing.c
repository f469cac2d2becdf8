// A request's hosts and limits replace its template's, and its protections add to them. The result
// is then held to the template as to a trial's ceiling.
#include <string.h>

#include "steward/refusal.h"
#include "steward/templates.h"
#include "steward/yaml_text.h"
#include "trial/plan_ceiling.h"

// Settling has spelled the presets out.
json_t *policy_written(const Policy *policy)
{
    json_t *written = ceiling_form(policy);
    json_object_del(written, "preset");
    if (policy->env.count)
        json_object_set_new(written, "env", json_from_texts(&policy->env));
    if (policy->image)
        json_object_set_new(written, "image", json_string(policy->image));
    return written;
}

static bool is_reached(const Network *network, const HostPattern *hosts)
{
    EACH (allowed, &network->allowed)
        if (patterns_overlap(allowed, hosts))
            return true;
    return network->ask || hosts->kind == PATTERN_ANY;
}

#define DROP_UNREACHED(key, list, hosts)                                                           \
    for (size_t i = network->list.count; i--;)                                                     \
        if (!is_reached(network, &network->list.items[i] hosts))                                   \
    json_array_remove(json_at(written, key), i)

// A rule or a secret for a host that is no longer allowed would be refused as a slip.
static void drop_unreached(json_t *written, const Network *network)
{
    DROP_UNREACHED("secret", grants, .hosts);
    DROP_UNREACHED("inspect", inspected, );
    DROP_UNREACHED("rule", rules, .hosts);
    DROP_UNREACHED("budget", budget, .hosts);
    DROP_UNREACHED("leak", leak, .hosts);
    DROP_UNREACHED("fault", fault, .hosts);
    if (!network->allowed.count && !network->ask)
        json_object_del(written, "record-net");
}

static bool keep_only_hosts(json_t *written, const json_t *narrow, Error *error)
{
    AUTO_POLICY Policy asked = {0}, kept = {0};
    AUTO_JSON json_t *hosts =
        json_pack("{sO* sO* sO*}", "allow", json_at(narrow, "allow"), "preset",
                  json_at(narrow, "preset"), "ask", json_at(narrow, "ask"));
    if (!yaml_text_load("policy", hosts, policy_fields, &asked, error) ||
        !network_settle(&asked.network, error))
        return false;
    json_object_set_new(written, "allow", json_from_texts(&asked.network.allow));
    if (!asked.network.ask) {
        json_object_del(written, "ask");
        json_object_del(written, "ask-hook");
    }
    if (!yaml_text_load("policy", written, policy_fields, &kept, error) ||
        !network_compile(&kept.network, error))
        return false;
    drop_unreached(written, &kept.network);
    return json_object_del(written, "allow") == 0;
}

static bool hold_to(const json_t *ceiling, const Policy *policy, Error *error)
{
    AUTO_JSON json_t *form = ceiling_form(policy);
    const json_t *trial = json_at(ceiling, "trial");
    if (trial && !json_equal(trial, json_at(form, "trial")))
        error_set(error, "trial is the template's; leave it out");
    else if (!ceiling_exceeded(ceiling, &(Need){.policy = form}, error))
        return true;
    error_prefix(error, "a request cannot widen its template");
    error->code = STATUS_FORBIDDEN;
    return false;
}

json_t *policy_narrow(const json_t *written, const json_t *ceiling, json_t *narrow, Error *error)
{
    AUTO_JSON json_t *rest = json_deep_copy(written);
    AUTO_POLICY Policy policy = {0};
    if (!portable_check(written, narrow, true, error) ||
        ((json_at(narrow, "allow") || json_at(narrow, "preset")) &&
         !keep_only_hosts(rest, narrow, error)) ||
        !yaml_text_load("policy", rest, policy_fields, &policy, error) ||
        !yaml_text_load("policy", narrow, policy_fields, &policy, error))
        return NULL;
    AUTO_JSON json_t *settled = ceiling_settle(&policy, NULL, error);
    return settled && hold_to(ceiling, &policy, error) ? policy_written(&policy) : NULL;
}
