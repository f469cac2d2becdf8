// Passes a request on to a port inside a sandbox, and the answer back. No port of the host's is
// opened for it, and no credential of the server's goes in.
#pragma once

#include "http/request.h"

typedef struct {
    Box *box;
    int port;
    const char *target;
    bool passes_all_headers; // else only those that say what the body is
    int64_t patience;        // for the port to open
} Relaying;

// For an upload's handler.
bool relay_request(Request *request, const Relaying *relaying, Error *error);
// Waits until the port is open.
bool relay_await_port(const Asker *asker, const Relaying *relaying, Error *error);
