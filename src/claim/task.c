#include "data/task.h"

const Task claim_task = {.name = "claim"};
