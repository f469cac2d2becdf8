// Stands in, outside the machine, for each command within: the main one, and those of `exec`.
#pragma once

#include "jail/handover.h"
#include "vm/tunnel.h"

typedef struct {
    uint32_t id;
    int channel; // to the supervisor, or to a visitor; -1 once the proxy is over
    TerminalSettings terminal;
    bool has_started;
    bool has_failed;
    bool has_exited;
    Message exited; // passed on once its output is
} Proxy;

// Takes `channel` and `pipes` over. Those are its streams that are no terminal, in order.
bool proxy_open(Proxy *proxy, Tunnel *tunnel, int channel, int orders, const int *pipes,
                Error *error);
// `frame` is the guest's word, about this command.
void proxy_hear(Proxy *proxy, Tunnel *tunnel, const Frame *frame);
// False if it has no terminal.
bool proxy_follow_terminal(Proxy *proxy, Tunnel *tunnel);
bool proxy_is_done(const Proxy *proxy, const Tunnel *tunnel);
void proxy_close(Proxy *proxy, Tunnel *tunnel);
