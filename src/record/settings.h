// Settings, and the host, as a start event holds them.
#pragma once

#include "config/field.h"
#include "policy/policy.h"
#include "record/writer.h"

json_t *record_settings(const Record *record, const Field *table, const void *source);
// A settled policy. The canaries that were drawn for its decoys are left out, so that one policy
// always reads the same.
json_t *record_policy(const Record *record, const Policy *policy);
// Of NAME=VALUE texts.
json_t *names_only(const Strings *pairs);
json_t *json_seconds(int64_t duration);
json_t *describe_platform(int landlock_abi);
