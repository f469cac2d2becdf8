// Reads the flags of a sandbox that has yet to start.
#pragma once

#include "policy/policy.h"

// As `cloche run` will. The words always say where the workspace is.
bool policy_from_words(Strings *words, Policy *policy, Error *error);
