// A pipe, terminal or socket on one side of the link, joined to its twin on the other. Each has a
// window of its own, so a reader that stalls holds up no other.
#pragma once

#include <poll.h>

#include "vm/link.h"

// A command's streams are numbered from its own number: the standard three, then its terminal.
enum {
    TERMINAL_PLACE = 3,
    COMMAND_STREAMS = 4,
    MAIN_COMMAND = 0,
};

typedef enum {
    STREAM_SOURCE, // read here
    STREAM_SINK,
    STREAM_TERMINAL,
    STREAM_SOCKET,
} StreamKind;

typedef struct {
    uint32_t id;
    int fd;
    StreamKind kind;
    bool reads;
    bool writes;
    bool has_heard_end;
    bool tells_modes; // a guest's terminal, whose command is not interactive
    bool wants_keys;
    int64_t moved; // read or written here
    size_t credit;
    size_t owed;       // written here, and not yet credited
    size_t last_bytes; // once its writer has ended, at most so many more are read; else 0
    int64_t cut_at;    // unless it moves before then; or 0
    Buffer pending;
} Stream;

// Takes `fd` over.
Stream stream_open(uint32_t id, int fd, StreamKind kind);
struct pollfd stream_wants(const Stream *stream, const GuestLink *link);
// Moves what can be moved now.
void stream_pump(Stream *stream, GuestLink *link);
void stream_tell_modes(Stream *stream, GuestLink *link);
void stream_hear(Stream *stream, GuestLink *link, const Frame *frame);
// From now on, a connection whose far end takes nothing for some seconds is cut.
void stream_lose_patience(Stream *stream);
// It ends when nothing more waits in it, whoever still holds the other end.
void stream_drain(Stream *stream, GuestLink *link);
bool stream_is_over(const Stream *stream);
void stream_close(Stream *stream);
