// WebSocket frames (RFC 6455) with no extension, read as a stream and written anew.
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "net/parse.h"

enum {
    WEBSOCKET_CONTINUATION = 0,
    WEBSOCKET_FIRST_CONTROL = 8,
};

typedef struct {
    bool from_client; // the caller sets this: such frames are masked, and others are not
    bool in_frame;
    bool in_message;
    bool last_frame;
    uint8_t opcode;
    uint8_t mask[4];
    uint64_t left;
    uint64_t offset;
} FrameReader;

typedef struct {
    uint8_t opcode; // of the message, never a continuation
    bool ends_message;
    Bytes content; // unmasked; may be empty
} FramePiece;

// Unmasks in place. PARSE_DONE yields one piece and takes *used bytes; a control frame comes whole.
// PARSE_MORE takes none.
Parse frame_read(FrameReader *reader, char *input, size_t length, size_t *used, FramePiece *piece,
                 Error *error);
// `mask` is four bytes, or NULL.
void frame_write(uint8_t opcode, bool last, const uint8_t *mask, Bytes content, Buffer *out);
