// From a bare kernel to a machine with its drivers, its network and its link.
#pragma once

#include "base/error.h"
#include "vm/blueprint.h"

// Yields the link, or -1.
int boot(const Blueprint *blueprint, Error *error);
bool mount_new(const char *type, const char *source, const char *target, unsigned long flags,
               const char *options, Error *error);
