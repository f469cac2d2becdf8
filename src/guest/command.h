// One command in the guest, as its init sees a supervisor or a visitor: a channel and streams.
#pragma once

#include "guest/cell.h"
#include "vm/tunnel.h"

typedef struct {
    uint32_t id;
    int channel;
    int input; // the main command's end of its stdin, to see what it leaves there; or -1
    bool is_interactive;
    bool has_ended;
    Message last_word; // sent once its output is; of no kind if its init went without one
} GuestCommand;

// `init` is the main command's channel, and is not used for that command itself.
bool command_start(GuestCommand *command, Tunnel *tunnel, Cell *cell, int init, const Frame *start,
                   Error *error);
void command_hear_driver(GuestCommand *command, Tunnel *tunnel, const Frame *frame);
void command_hear_init(GuestCommand *command, Tunnel *tunnel);
// True once it has ended, and all its output is on the way.
bool command_tend(GuestCommand *command, Tunnel *tunnel);
