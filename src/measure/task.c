#include "data/task.h"

const Task measure_task = {.name = "measure"};
