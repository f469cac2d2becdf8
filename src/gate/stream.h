// One side of a connection: a non-blocking socket, with TLS or without, between two buffers.
#pragma once

#include <openssl/types.h>

#include "gate/gate.h"

// Whoever fills a buffer stops once it holds this much, which bounds a connection's memory.
#define STREAM_FULL (64 * KIB)

typedef struct {
    int fd; // -1 while closed
    struct event *event;
    void (*wake)(void *owner);
    void *owner;
    Buffer in;
    Buffer out;
    Buffer wire; // ready to be sent as it is
    SSL *tls;
    bool needs_tls; // `out` never leaves in the clear
    bool is_held;   // `out` waits
    bool is_readable;
    bool is_writable;
    bool has_ended;  // no more input will come
    bool wants_shut; // no more output will
    bool is_shut;
    char *failure; // once set, output is dropped
} Stream;

void stream_init(Stream *stream, void (*wake)(void *owner), void *owner);
// Takes the socket over, in place of any before it.
void stream_attach(Stream *stream, int fd);
// Takes `tls` over. What `in` holds is the start of the handshake.
void stream_start_tls(Stream *stream, SSL *tls);
bool stream_is_secure(const Stream *stream);

// Each moves at most `most` bytes over the socket, and returns how many.
size_t stream_fill(Stream *stream, size_t most);
size_t stream_flush(Stream *stream, size_t most);
bool stream_wants_input(const Stream *stream);
size_t stream_unsent(const Stream *stream);
Bytes stream_input(const Stream *stream);
void stream_consume(Stream *stream, size_t length);
// Leaves the stream as stream_init did. `abruptly` sends a reset.
void stream_close(Stream *stream, bool abruptly);
void close_abruptly(int fd);
