// Connect RPC, in JSON: its errors, and the frames of its streams. It does no I/O.
#pragma once

#include "net/parse.h"
#include "record/json.h"

#define CONNECT_STREAM_TYPE "application/connect+json"

json_t *connect_error(const Error *error);
// Takes `message` over.
void connect_put(Buffer *out, json_t *message);
// `error` is NULL if all went well.
void connect_end(Buffer *out, const Error *error);
// One frame's message, of at most `most` bytes. An end frame has none.
Parse connect_take(Bytes input, size_t most, size_t *used, json_t **message, Error *error);
// Bytes, as protobuf's JSON has them: base64 in either alphabet, padded or not.
bool connect_bytes(const char *text, Buffer *bytes, Error *error);
