// A policy from the API is portable: it names no file, variable, port or address of the host's.
#include <string.h>

#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "policy/named.h"
#include "steward/refusal.h"
#include "steward/templates.h"
#include "steward/yaml_text.h"

#define REQUEST_KEYS                                                                               \
    "isolation|changes|memory|cpus|pids|disk|timeout|hide|watch|tripwire|decoy|when|trace|allow|"  \
    "preset|ask|inspect|rule|budget|leak|canary|fault|seed|record-net|trial"
#define ADMIN_KEYS REQUEST_KEYS "|image|env|ask-timeout|record-net-limit"
#define HOSTS_REMEDY "only the host's owner can, with `cloche serve --template`"

static bool check_keys(json_t *policy, bool is_request, Error *error)
{
    const char *keys = is_request ? REQUEST_KEYS : ADMIN_KEYS, *key;
    json_t *value;
    json_object_foreach (policy, key, value) {
        const Field *field = field_find(policy_fields, key);
        if (field && !choice_find(keys, field->name, error))
            return refuse(error, STATUS_FORBIDDEN, "policy: %s cannot be set here; %s", field->name,
                          choice_find(ADMIN_KEYS, field->name, &(Error){0})
                              ? "an admin can, in a template"
                              : HOSTS_REMEDY);
    }
    return settle_keys(policy, "policy", keys, error);
}

static bool overlap(const char *left, const char *right)
{
    return path_below(left, right) || path_below(right, left);
}

static bool touches_hidden(const json_t *base, const char *real)
{
    EACH_JSON (hidden, json_at(base, "hide")) {
        AUTO_FREE char *path =
            path_from_workspace(json_text_at(base, "workspace"), json_string_value(hidden));
        AUTO_FREE char *resolved = real_path(path);
        if (overlap(resolved, real))
            return true;
    }
    return overlap(getenv("CLOCHE_HOME"), real);
}

// These are looked up on the host, and a stand-in or an error shows the names that are there. In a
// live workspace, another sandbox could put a link in the way after this check.
static bool check_path(const json_t *base, const char *key, const char *path, Error *error)
{
    const char *workspace = json_text_at(base, "workspace");
    if (!*workspace || strcmp(json_text_at(base, "changes"), "live") == 0)
        return refuse(error, STATUS_FORBIDDEN,
                      "policy: %s: '%.200s' needs a template with a workspace that is not live",
                      key, path);
    AUTO_FREE char *whole = path_from_workspace(workspace, path), *root = real_path(workspace);
    AUTO_FREE char *real = real_path(whole);
    AUTO_STRINGS Strings parts = strings_split(path, "/");
    return (*path != '/' && *path != '~' && !strings_has(&parts, "..") && path_below(root, real) &&
            !touches_hidden(base, real)) ||
           refuse(error, STATUS_FORBIDDEN,
                  "policy: %s: '%.200s' must lie in the workspace, clear of what is hidden", key,
                  path);
}

static bool is_in_home(const char *path)
{
    return path_below("~", path) && path_is_plain(path_below("~", path));
}

static bool check_paths(const json_t *base, const Policy *policy, Error *error)
{
    const Oversight *oversight = &policy->oversight;
    bool ok = true;
    EACH (path, &policy->hide)
        ok = ok && check_path(base, "hide", *path, error);
    EACH (path, &oversight->watch)
        ok = ok && check_path(base, "watch", *path, error);
    EACH (path, &oversight->tripwire)
        ok = ok && check_path(base, "tripwire", *path, error);
    EACH (decoy, &oversight->decoy)
        ok = ok && (is_in_home(decoy->path) || check_path(base, "decoy", decoy->path, error));
    EACH (trigger, &oversight->when)
        if (trigger->path && strcasecmp(trigger->event, "watch") == 0)
            ok =
                ok && (is_in_home(trigger->path) || check_path(base, "when", trigger->path, error));
    return ok;
}

static bool leads_inward(const char *text)
{
    HostPattern pattern;
    if (!pattern_parse(text, &pattern, &(Error){0}))
        return true;
    return pattern.kind == PATTERN_RANGE
               ? address_scope(&pattern.range.base) != SCOPE_PUBLIC
               : pattern.kind == PATTERN_NAME && host_is_inward(&pattern.host);
}

static bool check_values(const Policy *policy, bool is_request, Error *error)
{
    EACH (host, &policy->network.allow)
        if (!is_request && leads_inward(*host))
            return refuse(error, STATUS_FORBIDDEN,
                          "policy: allow: %s is no public address; " HOSTS_REMEDY, *host);
    EACH (name, &policy->network.preset)
        if (names_a_file(*name))
            return refuse(error, STATUS_FORBIDDEN, "policy: preset takes a name, not a file");
    EACH (variable, &policy->env)
        if (!strchr(*variable, '='))
            return refuse(error, STATUS_FORBIDDEN, "policy: env: write %.100s=VALUE", *variable);
    return !policy->changes || policy->changes == CHANGES_DISCARD ||
           policy->changes == CHANGES_KEEP ||
           refuse(error, STATUS_FORBIDDEN,
                  "policy: changes is discard or keep; for more, " HOSTS_REMEDY);
}

bool portable_check(const json_t *base, json_t *policy, bool is_request, Error *error)
{
    AUTO_POLICY Policy alone = {0};
    return check_keys(policy, is_request, error) &&
           yaml_text_load("policy", policy, policy_fields, &alone, error) &&
           check_paths(base, &alone, error) && check_values(&alone, is_request, error);
}
