// A program in a sandbox, at the other end of two pipes. An error's text follows the peer's name,
// as in "stopped answering".
#pragma once

#include "sim/desk.h"

#define LONGEST_LINE (4 * MIB)
#define TIME_TO_START (60 * SECOND)

// An Error's code.
enum {
    PEER_IS_LATE = -1,
    PEER_HAS_ENDED = -2,
    PEER_NEVER_RAN = -3, // its sandbox was refused, or its command was not found
    PERSON_STOPPED = -4,
};

typedef struct {
    Desk *desk;
    Role role;
    bool is_open, has_spoken;
    int64_t stop_at; // once a person has asked: a plant gets a moment, for its safe inputs
    int to, from;
    Buffer out; // for peer_flush
    Buffer in;
    size_t taken, searched;
} Peer;

bool peer_open(Peer *peer, Desk *desk, Role role, Error *error);
// Each deadline is by the monotonic clock.
bool peer_flush(Peer *peer, int64_t deadline, Error *error);
// What these two yield holds until the next call. A line has a NUL in place of its end.
const char *peer_line(Peer *peer, int64_t deadline, Error *error);
const char *peer_bytes(Peer *peer, size_t length, int64_t deadline, Error *error);
// Fails if it has printed more than its answers. With `looks`, the pipe is looked at too.
bool peer_check_silent(Peer *peer, bool looks, Error *error);
// The same, once it has read all its input and ended, or has had a moment to. It may say goodbye.
bool peer_check_finished(Peer *peer, Error *error);
// Ends its sandbox. A `failure`, which may be NULL, learns its exit status and its last words.
void peer_close(Peer *peer, Error *failure);
// Adds the start of the line that it is about.
bool fail_at_line(const Peer *peer, const char *line, Error *error);
