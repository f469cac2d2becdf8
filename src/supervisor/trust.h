// The root certificates that a sandbox trusts: the host's, the policy's, and its gate's own.
#pragma once

#include "jail/gate_link.h"

// Reads `ca` and SSL_CERT_FILE into the orders. Only certificates are taken, never a key beside
// them.
bool trust_gather(const Network *network, GateOrders *orders, Error *error);
// Whether the system's roots alone would not do.
bool trust_differs(const Network *network, const GateOrders *orders);
// Sets the variables that clients read, unless the policy has set them.
void trust_point_at_bundle(Strings *environment);
// Adds each file's path and contents.
void trust_add_files(const GateOrders *orders, const char *authority, Strings *files);
