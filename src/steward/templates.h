// A sandbox's policy has three authors. The host's owner may grant anything. A project's admin adds
// to that, but names nothing of the host's. A request only narrows the two.
#pragma once

#include "policy/policy.h"
#include "steward/steward.h"

#define AUTO_POLICY __attribute__((cleanup(policy_free)))

// `name` may start with PROJECT/. The policy is as it was read, and not yet settled.
bool template_offer(Household *household, const char *name, Policy *policy, Error *error);
// The one of that name that a project sees, or NULL.
const json_t *template_offered(const Household *household, const char *project, const char *name);
// `recipe` has the `base` template's name, and perhaps an admin's `policy` and a request's
// `narrow`. Yields a policy that reads back as itself. What would widen one has the code
// STATUS_FORBIDDEN.
json_t *template_compose(const Household *household, const char *project, const json_t *recipe,
                         Error *error);

// portable.c: what admins and requests may write on top of `base`.
bool portable_check(const json_t *base, json_t *policy, bool is_request, Error *error);
// narrowing.c
json_t *policy_written(const Policy *policy);
json_t *policy_narrow(const json_t *written, const json_t *ceiling, json_t *narrow, Error *error);
