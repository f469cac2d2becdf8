// Asks systemd for a delegated scope that holds this process.
#pragma once

#include "base/error.h"

// The move itself happens a moment after this returns.
bool scope_request(const char *unit, Error *error);
// systemd never notices that a scope is empty if its process died on the way in.
void scope_stop(const char *unit);
