// The templates that a project can use: the host's, and those that its admins built on them.
#pragma once

#include "team/asker.h"

#define TEMPLATE_KIND "template"

// Its `name`, `source`, `base`, and perhaps an admin's `policy`, `user` and `description`.
json_t *catalogue_find(const Project *project, const char *name, Error *error);
json_t *catalogue_list(const Project *project, Error *error);
// For the steward. `narrow` may be NULL.
json_t *catalogue_recipe(const json_t *template, json_t *narrow);
