// Things that will probably surprise the caller, said before the workload starts.
#pragma once

#include "jail/view.h"

void notices_give(const Policy *policy, const View *view, const char *program);
