// Records the attempts that reach no listener, from copies of their packets, and makes them fail at
// once. Nothing rests on this: such packets have nowhere to go.
#pragma once

#include "net/host.h"

// Each takes one packet from a raw socket. False if there was none.
bool refusals_take_tcp(int socket);
bool refusals_take_udp(int socket);
void refuse_host(const Host *host);
// Packets that came faster than they could be read.
int64_t refusals_unseen(void);
