// Why this host may refuse a sandbox, and what mends that.
#pragma once

#include <stdbool.h>

// For a failure to create or use namespaces. Reads the host's settings under `root`, "" for this
// one.
char *namespace_remedy(const char *root, bool as_root);
// For a host whose Landlock is missing or too old.
char *landlock_remedy(int abi);
