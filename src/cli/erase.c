#include "cli/command.h"

const Command erase_command = {.name = "erase", .summary = "TODO"};
