// Holds work to a trial's ceiling. Both are policies in the form that a start event has them, so
// that neither needs the files of the machine that settled it.
#pragma once

#include "policy/policy.h"
#include "record/json.h"
#include "record/state.h"

// One sandbox, or one connection, that a piece of work needs.
typedef struct {
    const char *label; // as in "the target's sandbox"; NULL for the work itself
    json_t *policy;
    bool is_part;   // cloche adds no tripwire where there is nothing to see
    bool is_direct; // cloche's own connection, past any gate: only its hosts count
} Need;

typedef enum {
    BOUND_UNKNOWN,
    BOUND_FREE,       // it lets the workload do nothing more
    BOUND_GRANT,      // the work may have it only if the ceiling does
    BOUND_LIMIT,      // the work has no more than the ceiling, if that has one
    BOUND_PROTECTION, // the work has it if the ceiling does
} Bound;

Bound ceiling_bound(const char *key);
// With no variable's value, and without what is unset.
json_t *ceiling_form(const Policy *policy);
// Makes a ceiling of such a form: it grants the paths that its shares lead to now.
void ceiling_fix_paths(json_t *ceiling);
// Puts the digest after its image's name, in a ceiling or in what is held to one.
bool ceiling_fix_image(const State *state, json_t *form, Error *error);
// NULL if the need lies within the ceiling; else the key that does not, with an error.
const char *ceiling_exceeded(const json_t *ceiling, const Need *need, Error *error);
// Adds what a waiver grants, and takes away what it lifts.
void ceiling_widen(json_t *ceiling, const json_t *waiver);
// In the unit of the policy's field; 0 if it is unset.
int64_t ceiling_number(const json_t *ceiling, const char *key);
// One of its values, for a person.
char *ceiling_tell(const char *key, const json_t *value);
// Gives a policy that is not yet settled the ceiling's value for each limit that it leaves unset.
void ceiling_lend(const json_t *ceiling, Policy *policy);
// Whether anything at or below the host's `path` shows in a sandbox with this policy.
bool policy_shows(const json_t *policy, const char *path);
// The host path of a value of `ro` or `rw`, with links resolved.
char *share_source(const char *value);
