// Sandboxes that are started before anyone asks. Each is handed out once, and none comes back.
#pragma once

#include "fleet/box.h"

bool pool_open(int64_t spares);
void pool_close(void);
// A recipe's settled policy, if it has a pool; else NULL.
json_t *pool_policy(const Project *project, const json_t *recipe);
// Keeps spares of this recipe from now on, unless they could go stale or hold something scarce.
void pool_stock(Project *project, const json_t *recipe, const json_t *policy);
// NULL if there is none.
Box *pool_take(const Project *project, const json_t *recipe);
size_t pool_count(const Project *project);
