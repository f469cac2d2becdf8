// `cloche exec`: one more command in a live sandbox.
#pragma once

#include "base/channel.h"

// The descriptors are those of MESSAGE_EXEC. A child of init's starts the command, and talks with
// the visitor as init does with the supervisor.
void visit_start(const PassedFds *passed);
