// A YAML mapping into a struct, by a field table. Errors start with name:line:column.
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "config/field.h"

#define YAML_LARGEST_FILE MIB

bool yaml_read_fields(const char *name, const Buffer *contents, const Field *table, void *target,
                      Error *error);
// A mapping with no fixed shape, or NULL.
json_t *yaml_read_json(const char *name, const Buffer *contents, Error *error);
