// The workload's files in the guest: the host's sandbox, with /dev and temporary folders of its
// own.
#pragma once

#include "base/error.h"
#include "vm/blueprint.h"

// Builds that root and moves into it. *scratch holds the temporary folders.
bool files_enter(const Blueprint *blueprint, int *scratch, Error *error);
