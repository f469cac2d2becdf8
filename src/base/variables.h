// Lists of NAME=VALUE texts, in which a name stands once.
#pragma once

#include "base/memory.h"

const char *variables_get(const Strings *environment, const char *name);
void variables_set(Strings *environment, const char *name, const char *value);
// Takes `entry` over.
void variables_put(Strings *environment, char *entry);
