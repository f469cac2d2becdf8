// One TCP connection through the gate. Whatever happens to it, `advance` looks at all of its state
// again and moves what can move, so no part calls back into another.
#pragma once

#include "gate/dial.h"
#include "gate/report.h"
#include "gate/stream.h"

#define CLIENT_PATIENCE (30 * SECOND) // for a hello or a request's head, once it has begun
enum {
    MOST_CONNECTIONS = 512
};

typedef enum {
    PHASE_OPENING, // the protocol is not known yet
    PHASE_HTTP,
    PHASE_FRAMES, // a WebSocket whose messages are screened
    PHASE_TUNNEL,
    PHASE_CLOSING, // what is left goes to the client
    PHASE_OVER,
} Phase;

typedef struct Exchange Exchange;
typedef struct Frames Frames;

typedef struct Connection {
    int64_t id;
    Host host;
    bool is_inbound; // to a published port, so the workload is the server
    Look look;
    Tally *tally;
    Phase phase;
    bool is_reported;
    bool has_had_request;
    bool has_reached_server;
    bool ends_abruptly;
    char *problem;
    Stream client;
    Stream server;
    Dial dial;
    Exchange *exchange;
    Frames *frames;
    int64_t sent; // by the workload, and to it
    int64_t received;
    int64_t waiting_since; // for the client; 0 while nothing is awaited
    int64_t not_before;    // a fault's delay
    int64_t wake_at;
    struct event *timer;
    struct Connection *next;
} Connection;

// Takes the socket over. NULL if there is no room.
Connection *connection_open(int fd, const Host *host, bool is_inbound);
void connection_advance(void *connection);
size_t connections_open(void);
// All of them, or those that wait for a name or a socket.
void connections_advance(bool only_dialling);
void connections_abandon(void);

// True once `time` has come. Until then, the connection is woken at it.
bool connection_is_due(Connection *connection, int64_t time);
// Starts the clock at the first call, and is true once the client has had this long.
bool connection_has_waited(Connection *connection, int64_t patience);
void connection_report(Connection *connection, const char *protocol, bool is_inspected);
void connection_deny(Connection *connection, Denial denial);
// Delivers what is waiting for the client, then closes.
void connection_close(Connection *connection);
// Resets both sides at once. `problem` may be NULL.
void connection_abort(Connection *connection, const char *problem);
void connection_note_problem(Connection *connection, const char *problem);

// Each moves one phase on, and says whether it got anywhere.
bool opening_step(Connection *connection);
bool exchange_step(Connection *connection);
bool frames_step(Connection *connection);
bool tunnel_step(Connection *connection);

void exchange_end(Connection *connection);
void frames_begin(Connection *connection);
void frames_end(Connection *connection);
// Passes on the end of either side's input, once nothing of it is held.
void tunnel_pass_endings(Connection *connection);
