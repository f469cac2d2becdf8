// Holds JSON to the part of JSON Schema that the server's own descriptions use.
#pragma once

#include "record/json.h"

// `root` is what a $ref starts from, and `name` leads an error. A member that is null, and may not
// be, is removed: SDKs send those for what is unset.
bool schema_check(const json_t *root, const json_t *schema, json_t *value, const char *name,
                  Error *error);
// Follows a $ref, if it is one.
const json_t *schema_resolve(const json_t *root, const json_t *schema);
