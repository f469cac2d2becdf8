// A YAML mapping into a struct, by a field table. Errors start with name:line:column.
#pragma once

#include "base/buffer.h"
#include "config/field.h"

#define YAML_LARGEST_FILE MIB

bool yaml_read_fields(const char *name, const Buffer *contents, const Field *table, void *target,
                      Error *error);
