// The sandbox's network namespace.
#pragma once

#include "base/error.h"

// Moves the caller into a new one, with loopback alone.
bool network_enter(Error *error);
