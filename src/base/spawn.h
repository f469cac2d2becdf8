// Running another program to its end.
#pragma once

#include "base/memory.h"

// `words` starts with its path, and ends with NULL. Yields its exit status; -1 if it had none.
int run_to_end(const Strings *words, int out, int err);
