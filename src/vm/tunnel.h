// All the streams on one side of the link, and the loopback ports that open new ones.
#pragma once

#include "base/error.h"
#include "vm/blueprint.h"
#include "vm/stream.h"

enum {
    MOST_STREAMS = 1000,
};

typedef struct {
    GuestLink link;
    bool is_guest;
    const Blueprint *blueprint;
    LIST(int) listeners; // one for each passage; -1 for those that the other side listens on
    LIST(Stream) streams;
    uint32_t connections;
    int64_t input_moved;
} Tunnel;

bool tunnel_open(Tunnel *tunnel, int link, const Blueprint *blueprint, bool is_guest, Error *error);
void tunnel_add(Tunnel *tunnel, uint32_t id, int fd, StreamKind kind);
// NULL once it is over. It holds until the next call that waits or adds.
Stream *tunnel_find(Tunnel *tunnel, uint32_t id);
// Waits for the caller's descriptors beside its own, and serves its own. `patience` is as for poll.
void tunnel_wait(Tunnel *tunnel, struct pollfd *others, size_t count, int patience);
// The next frame that is not about a stream.
bool tunnel_next(Tunnel *tunnel, Frame *frame);
// How much of the main command's stdin this side has read, or written.
int64_t tunnel_input_moved(Tunnel *tunnel);
// Whether a stream is that command's. The main command also has every connection.
bool stream_belongs(const Stream *stream, uint32_t command);
