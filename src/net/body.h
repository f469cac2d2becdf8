// HTTP/1.1 body framing. Chunk extensions and trailers are checked, then dropped.
#pragma once

#include <stdint.h>

#include "net/http.h"

typedef enum {
    BODY_NONE,
    BODY_LENGTH,
    BODY_CHUNKED,
    BODY_UNTIL_CLOSE,
} Framing;

typedef struct {
    Framing framing;
    uint64_t left; // of the whole body, or of this chunk
    int stage;
    size_t line_length;
    size_t overhead; // bytes of extensions and trailers that content has not made up for
} BodyReader;

// False where the framing is ambiguous, uses a transfer coding other than chunked, or promises
// content that a CONNECT request, or a 1xx or 204 response, cannot have.
bool body_of_request(const HttpHead *head, BodyReader *reader, Error *error);
bool body_of_response(const HttpHead *head, const char *method, BodyReader *reader, Error *error);
// Takes *used bytes of the input, and points *piece at the content among them, which may be empty.
// Call again while it takes any: PARSE_MORE with *used at 0 means that the input is empty.
// PARSE_DONE may come with a last piece. BODY_UNTIL_CLOSE is never done: its caller sees the end.
Parse body_read(BodyReader *reader, Bytes input, size_t *used, Bytes *piece, Error *error);

// An empty piece writes nothing, and neither does BODY_NONE.
void body_write(Framing framing, Bytes piece, Buffer *out);
void body_write_end(Framing framing, Buffer *out);
