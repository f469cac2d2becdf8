// Reaches the real server: by a pin, a proxy or a vetted address, and then under TLS if need be.
#pragma once

#include "gate/gate.h"
#include "net/proxy.h"

enum {
    MOST_ADDRESSES = 8
};

typedef enum {
    DIAL_IDLE,
    DIAL_PREPARING, // waits for a name's addresses, or for sockets from inside
    DIAL_CONNECTING,
    DIAL_ASKING_PROXY,
    DIAL_OPEN,
    DIAL_FAILED,
} DialState;

typedef struct {
    DialState state;
    bool is_connected;
    bool is_secured;
    bool is_denied;       // the failure is the policy's
    bool checks_name;     // the client named its server, so "localhost" is to be verified as a name
    bool speaks_to_proxy; // plain HTTP goes to a proxy as requests, with no tunnel
    const Proxy *proxy;
    Endpoint candidates[MOST_ADDRESSES];
    size_t count;
    size_t tried;
    int sockets[2]; // from inside, one for each candidate
    size_t socket_count;
    int64_t deadline;
    char *failure;
    bool has_reached; // these two outlast a reset, for the record
    Address reached;
} Dial;

struct Connection;

bool dial_prepare(Error *error);
// Does nothing unless the dial is idle.
void dial_begin(struct Connection *connection);
void dial_step(struct Connection *connection);
// Back to idle. The caller closes the server's stream.
void dial_reset(struct Connection *connection);

// The proxy for this host, or NULL.
const Proxy *dial_proxy_for(const Host *host);
// "Basic ...", or NULL.
char *proxy_authorization(const Proxy *proxy);
// Whether the host is this machine's loopback whatever a resolver says.
bool dial_stays_local(const Host *host);
