// Stands between the conductor's lines, on the standard input and output, and Modbus clients.
#pragma once

#include "base/memory.h"
#include "modbus/command.h"

typedef struct {
    int port;
    bool is_real_time;
    Strings readings; // "time", and then the sensors
    Strings actuators;
    char **command;
} BridgePlan;

// Runs until the command ends, and gives its status, or until the conductor does, and gives 0.
bool bridge_run(const BridgePlan *plan, int *status, Error *error);
