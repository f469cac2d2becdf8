// The sandbox's network namespace. With a gate there is a second one, joined to it and to nothing
// else, in which every address is local. The gate's sockets lie there, out of the workload's sight.
#pragma once

#include "base/error.h"
#include "policy/reach.h"

#define NAMESERVER "198.18.0.1"
extern const Address nameserver_address;
// Each allowed name is answered with an address from here. The first few are the link's own.
extern const AddressRange stand_in_addresses;

// Sent to the gate over the plug, each with one socket.
typedef enum {
    PLUG_LISTENER,
    PLUG_DNS,
    PLUG_RAW_TCP, // these two see what no listener takes
    PLUG_RAW_UDP,
    PLUG_END, // its socket keeps the sandbox's namespace alive while the last bytes drain
} PlugRole;

// Each moves the caller into a new namespace: the first with loopback alone.
bool network_enter(Error *error);
// Unless `spares` is -1, some unbound sockets of the gate's namespace are sent there.
bool network_enter_gated(const Doors *doors, int plug, int spares, Error *error);
// Makes the next of those listen on a port; -1 once they are used up.
int network_open_spare_door(int spares, uint16_t port);
