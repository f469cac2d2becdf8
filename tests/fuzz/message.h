// Reads one HTTP message as it arrives, and writes it anew as a proxy does.
#pragma once

#include "net/body.h"

typedef struct {
    Parse verdict;
    Error error;
    HttpHead head;
    Framing framing;
    Buffer body;
    size_t used;
} Message;

#define AUTO_MESSAGE __attribute__((cleanup(message_free)))

static inline void message_free(Message *message)
{
    http_head_free(&message->head);
    buffer_free(&message->body);
}

typedef struct {
    Bytes input;
    size_t step;
    size_t arrived;
} Arrival;

static inline bool arrive(Arrival *arrival)
{
    size_t left = arrival->input.length - arrival->arrived;
    arrival->arrived += left < arrival->step ? left : arrival->step;
    return left > 0;
}

static inline Parse read_head(Arrival *arrival, bool is_response, Message *message)
{
    Parse verdict;
    do {
        verdict = (is_response ? http_parse_response : http_parse_request)(
            (Bytes){arrival->input.data, arrival->arrived}, &message->head, &message->used,
            &message->error);
    } while (verdict == PARSE_MORE && arrive(arrival));
    return verdict;
}

static inline Parse read_body(Arrival *arrival, BodyReader *reader, Message *message)
{
    Parse verdict;
    size_t used;
    do {
        Bytes rest = {arrival->input.data + message->used, arrival->arrived - message->used};
        Bytes piece;
        verdict = body_read(reader, rest, &used, &piece, &message->error);
        buffer_add(&message->body, piece.data, piece.length);
        message->used += used;
    } while (verdict == PARSE_MORE && (used || arrive(arrival)));
    return reader->framing == BODY_UNTIL_CLOSE ? PARSE_DONE : verdict;
}

// A response to `method`, or with NULL a request. It arrives `step` bytes at a time.
static inline Message message_read(Bytes input, const char *method, size_t step)
{
    Message message = {.body = buffer_with_maximum(input.length)};
    Arrival arrival = {input, step, 0};
    message.verdict = read_head(&arrival, method != NULL, &message);
    if (message.verdict != PARSE_DONE)
        return message;
    BodyReader reader = {0};
    bool is_framed = method ? body_of_response(&message.head, method, &reader, &message.error)
                            : body_of_request(&message.head, &reader, &message.error);
    message.framing = reader.framing;
    message.verdict = is_framed ? read_body(&arrival, &reader, &message) : PARSE_BAD;
    return message;
}

// Leaves the head as it was written.
static inline void message_pass_on(Message *message, Buffer *out)
{
    http_remove_hop_fields(&message->head);
    if (message->framing == BODY_CHUNKED)
        http_set(&message->head, "Transfer-Encoding", "chunked");
    http_write_head(&message->head, out);
    body_write(message->framing, (Bytes){message->body.data, message->body.length}, out);
    body_write_end(message->framing, out);
}
