// A JSON object, with descriptors, over a SOCK_SEQPACKET socket. One that is too large for a packet
// travels in a memory file.
#pragma once

#include "base/channel.h"
#include "record/json.h"

#define LARGEST_PARCEL (64 * MIB)

// Takes `object` over. `passed` may be NULL in both. Leaves errno set.
bool parcel_send(int socket, json_t *object, const PassedFds *passed);
// NULL at the end of the stream.
json_t *parcel_receive(int socket, PassedFds *passed);
