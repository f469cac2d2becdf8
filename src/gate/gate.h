// What every part of the gate reads. None of it changes once the workload runs, but `is_finishing`.
#pragma once

#include <event2/event.h>

#include "gate/replace.h"
#include "jail/gate_link.h"
#include "policy/reach.h"

typedef struct {
    Policy policy;
    const Network *network;
    GateOrders orders;
    Needles unrecordable; // every spelling of each known secret
    struct event_base *loop;
    bool is_finishing; // the workload is gone
} Gate;

extern Gate gate;

// Calls back whenever `fd` can be read.
struct event *watch_readable(int fd, event_callback_fn callback, void *context);

// confine.c: gives up root, the file system and most system calls.
bool gate_confine(Error *error);
