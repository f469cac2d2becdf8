// Settings that came as JSON, on their way to readers that take YAML.
#pragma once

#include "config/field.h"
#include "record/json.h"

char *yaml_text_of(const json_t *value);
// `what` leads an error.
bool yaml_text_load(const char *what, const json_t *value, const Field *table, void *target,
                    Error *error);
// Takes a leading FILE:LINE:COLUMN off.
void error_drop_place(Error *error);
// Gives each key of `object` the spelling that `keys`, as in "a|b-c", has for it. Fails at one that
// is not among them, or is there twice. A null counts as absent.
bool settle_keys(json_t *object, const char *what, const char *keys, Error *error);
// A YAML list may be written as its one item. Yields a new array.
json_t *as_list(json_t *value);
