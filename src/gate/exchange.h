// One request and its reply. request.c vets and sends the first, and reply.c brings the second.
#pragma once

#include "gate/message.h"
#include "gate/transcript.h"

#define SOURCE_NAMES "server|mock|replay|fault|gate"
typedef enum {
    FROM_SERVER,
    FROM_MOCK,
    FROM_REPLAY,
    FROM_FAULT,
    FROM_GATE, // a refusal, or a failure to reach the server
} Source;

typedef struct Recorded Recorded;

struct Exchange {
    HttpMessage request;
    HttpMessage reply;
    char *method;
    char *path; // for the record, so with no query
    Source source;
    int fault_status; // FROM_FAULT with none is a reset
    bool keeps_alive;
    char *upgrade;          // the protocol that the client asks for, or NULL
    bool has_reply;         // its head, at least
    bool switches;          // the reply is a 101
    Strings secrets;        // the names of those that went with it
    Transcript *transcript; // NULL unless it is recorded or replayed
    // The content of a reply that the gate supplies:
    Bytes supplied;
    char *own_text;
    Recorded *recorded;
    size_t pieces_replayed;
};

// request.c
void request_begin(Connection *connection);
bool request_step(Connection *connection);

// reply.c
bool reply_step(Connection *connection);
// Begins a reply of the gate's own making. Add headers to it, then call reply_supply.
void reply_begin_own(Exchange *exchange, int status);
// The bytes must outlast the exchange.
void reply_supply(Exchange *exchange, Bytes content);
void reply_with_text(Exchange *exchange, int status, const char *text);

// exchange.c: each answers the client if it still can, and ends the connection.
void exchange_refuse(Connection *connection, int status, Denial denial);
void exchange_fail(Connection *connection, int status, const char *problem);
