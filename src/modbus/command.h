// The controller's own program, which is the Modbus client.
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define MODBUS_ADDRESS "127.0.0.1"

typedef struct {
    pid_t process; // 0 once it has ended
    int signals;   // readable when it may have
    int status;    // as a shell gives it
} Command;

bool command_start(Command *command, char **words, int port, Error *error);
bool command_has_ended(Command *command);
// Asks it to end, and kills it a second later.
void command_stop(Command *command);
