// A sandboxed command by what it is made of, and not by where that lies.
#pragma once

#include "record/json.h"
#include "rerun/holding.h"

// {"command", "env", "files"}. `weights` are recorded already, and are not read again.
json_t *describe_program(const Program *program, const Holding *holding, const Strings *weights);
