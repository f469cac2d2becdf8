// The rules of a ceiling, for each key of a policy.
#pragma once

#include "trial/ceiling.h"

typedef struct {
    const char *key;
    const json_t *asked, *allowed;  // the key's two values; one of them may be missing
    const json_t *policy, *ceiling; // in whole
    bool is_part;
} Comparison;

// The error follows the key's name.
typedef bool CeilingRule(const Comparison *of, Error *error);

// "" unless it is a string.
const char *text_of(const json_t *value);
// Whether each text of `wanted` is in `array`.
bool lists_all(const json_t *array, const json_t *wanted);
bool refuse_grant(const char *value, Error *error);
bool refuse_lack(const Comparison *of, const json_t *value, Error *error);

// ceiling_files.c
CeilingRule hold_workspace, hold_changes, hold_shares, hold_mocks, hold_where_shown, hold_tripwires,
    hold_masks;
// ceiling_isolation.c
CeilingRule hold_isolation, hold_image;
bool has_machine(const json_t *policy);
// ceiling_hosts.c
CeilingRule hold_hosts, hold_secrets, hold_proxy, hold_inspection, hold_rules, hold_budgets,
    hold_leak_rules;
bool reaches_any_host(const json_t *policy);
