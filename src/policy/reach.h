// What a compiled network policy says of one host. These functions do no I/O.
#pragma once

#include "policy/network.h"

typedef enum {
    LOOK_NEVER,   // TLS passes untouched
    LOOK_IF_HTTP, // TLS is ended; other protocols pass
    LOOK_ALWAYS,  // only HTTP passes, in the clear or under TLS that the gate ends
} Look;

// Where a sandbox finds the gate.
typedef struct {
    LIST(uint16_t) ports;      // on every address that is routed to it
    LIST(AddressRange) ranges; // allowed as addresses
    LIST(Endpoint) local;      // on the sandbox's own loopback
    bool takes_any_address;    // a person may yet allow it
} Doors;

bool network_needs_gate(const Network *network);
bool network_ends_tls(const Network *network);
Doors network_doors(const Network *network);
void doors_free(Doors *doors);

// A host with no port is allowed if it is on any.
bool network_allows(const Network *network, const Host *host);
// Whether an allowed name may lead to this address.
bool network_may_dial(const Network *network, const Endpoint *endpoint);
Look network_look(const Network *network, const Host *host);
bool network_mocks(const Network *network, const Host *host);
bool mock_serves(const Mock *mock, const Host *host);
// A bit for each FindingKind on which a leak rule takes this action.
unsigned network_leak_kinds(const Network *network, const Host *host, LeakAction action);

// What the workload's variable holds. It is the same in every run, so that a replay matches.
char *secret_placeholder(const char *name);
