// The sandbox's network namespace, with loopback alone. It is the slowest namespace to make, so a
// helper makes it while the caller mounts.
#pragma once

#include "base/error.h"

void network_begin(void);
bool network_join(Error *error);
