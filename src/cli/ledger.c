#include "cli/command.h"

const Command ledger_command = {.name = "ledger", .summary = "TODO"};
