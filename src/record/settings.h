// Settings, and the host, as a start event holds them.
#pragma once

#include "config/field.h"
#include "record/writer.h"

json_t *record_settings(const Record *record, const Field *table, const void *source);
// Of NAME=VALUE texts.
json_t *names_only(const Strings *pairs);
json_t *json_seconds(int64_t duration);
json_t *describe_platform(int landlock_abi);
