// The one byte stream between the driver and the guest, cut into frames. Nothing here waits. The
// driver takes all that arrives for a hostile guest's.
#pragma once

#include <stdint.h>

#include "base/buffer.h"

typedef enum {
    // about a stream
    FRAME_DATA,
    FRAME_END,    // no more data will come
    FRAME_REFUSE, // no more is wanted
    FRAME_CREDIT, // a uint32_t: so many more bytes may be sent
    FRAME_OPEN,   // a uint32_t: a connection has come to this passage
    // about a command
    FRAME_START,   // a byte, 1 if stdout and stderr are one pipe; then its orders
    FRAME_MESSAGE, // a Message, to or from its init
    FRAME_LEAVE,   // that channel has closed
    FRAME_RESIZE,  // a struct winsize
    FRAME_KEYS,    // a byte, 1 while its terminal reads keys one by one or unseen
    // about the guest, which sends it back
    FRAME_PING,
} FrameKind;

enum {
    LINK_CHUNK = 64 * 1024 // the largest frame from a guest
};

typedef struct {
    uint32_t kind;
    uint32_t id;
    uint32_t length;
    const char *bytes; // until the next call
} Frame;

typedef struct {
    int fd;
    size_t largest_frame;
    Buffer in;
    size_t taken;
    Buffer out;
    bool is_closed;
    bool is_garbled;
} GuestLink;

GuestLink link_open(int fd, bool is_guest);
void link_send(GuestLink *link, FrameKind kind, uint32_t id, const void *bytes, size_t length);
void link_flush(GuestLink *link);
void link_fill(GuestLink *link);
bool link_next(GuestLink *link, Frame *frame);
// Copies a frame's bytes, if they are of that size.
bool frame_holds(const Frame *frame, void *value, size_t size);
