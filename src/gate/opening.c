// A connection's first bytes decide what becomes of it: a tunnel, HTTP, or a refusal.
#include <string.h>

#include "base/clock.h"
#include "gate/allowance.h"
#include "gate/connection.h"
#include "gate/fault.h"
#include "gate/tls.h"
#include "net/hello.h"
#include "net/sniff.h"

// How long "GE" may wait for its "T /" before it counts as another protocol.
#define SNIFF_PATIENCE (200 * MILLISECOND)

static void refuse(Connection *connection, const char *protocol, const char *kind,
                   const char *reason)
{
    connection_report(connection, protocol, connection->look != LOOK_NEVER);
    connection_deny(connection, (Denial){kind, .reason = reason});
    connection_abort(connection, reason);
}

// An allowed name on a shared web server must not be a way to its neighbours, so these two ports
// carry only what names its host, and ssh.
static bool is_web_port(const Connection *connection)
{
    return !connection->is_inbound && !host_is_local(&connection->host) &&
           (connection->host.port == HTTP_PORT || connection->host.port == HTTPS_PORT);
}

static void begin_tunnel(Connection *connection, const char *protocol)
{
    connection_report(connection, protocol, false);
    connection->phase = PHASE_TUNNEL;
    if (fault_draw(connection).resets)
        connection_abort(connection, "a fault reset it");
}

static void begin_http(Connection *connection, const char *protocol)
{
    connection_report(connection, protocol, true);
    connection->phase = PHASE_HTTP;
    connection->waiting_since = 0;
}

static void on_other_protocol(Connection *connection, Sniff protocol)
{
    if (connection->look == LOOK_ALWAYS)
        refuse(connection, "tcp", "protocol", "this host is inspected, so only HTTP passes");
    else if (is_web_port(connection) && protocol != SNIFF_SSH)
        refuse(connection, "tcp", "malformed", "this port carries only HTTP, TLS and ssh");
    else
        begin_tunnel(connection, protocol == SNIFF_SSH ? "ssh" : "tcp");
}

// Clients name no server when they connect to an address.
static bool vet_server_name(const Host *host, const char *name, Error *error)
{
    Host claimed;
    if (!*name)
        return host->is_address || host_is_local(host) ||
               fail(error, "its TLS hello names no server");
    return (host_parse(name, &claimed, error) && host_agrees(host, &claimed)) ||
           fail(error, "its TLS hello names another server, %s", name);
}

static void on_hello(Connection *connection, const ClientHello *hello)
{
    Error error;
    if (!vet_server_name(&connection->host, hello->server_name, &error)) {
        refuse(connection, "tls", "sni", error.text);
        return;
    }
    if (connection->look == LOOK_NEVER) {
        begin_tunnel(connection, "tls");
        return;
    }
    SSL *tls = tls_accepting(&connection->host);
    if (!tls) {
        connection_abort(connection, "the gate could not make a certificate");
        return;
    }
    begin_http(connection, "tls");
    connection->dial.checks_name = *hello->server_name;
    connection->server.needs_tls = true;
    stream_start_tls(&connection->client, tls);
}

static void on_tls(Connection *connection)
{
    ClientHello hello;
    Error error;
    Parse verdict = hello_parse(stream_input(&connection->client), &hello, &error);
    if (verdict == PARSE_DONE)
        on_hello(connection, &hello);
    else if (verdict == PARSE_BAD)
        refuse(connection, "tls", "malformed", error.text);
    else if (connection->client.has_ended || connection_has_waited(connection, CLIENT_PATIENCE))
        refuse(connection, "tls", "malformed", "its TLS hello was never finished");
}

static void on_first_bytes(Connection *connection)
{
    Sniff protocol = sniff(stream_input(&connection->client));
    bool must_be_known = connection->look == LOOK_ALWAYS || is_web_port(connection);
    if (protocol == SNIFF_TLS && connection->is_inbound)
        begin_tunnel(connection, "tls");
    else if (protocol == SNIFF_TLS)
        on_tls(connection);
    else if (protocol == SNIFF_HTTP || (protocol == SNIFF_OTHER && must_be_known))
        begin_http(connection, "http");
    else if (protocol != SNIFF_UNSURE || connection->client.has_ended ||
             connection_has_waited(connection, must_be_known ? CLIENT_PATIENCE : SNIFF_PATIENCE))
        on_other_protocol(connection, protocol);
}

// A failure can come before the first request does, which should still get a reply that says why.
static void refuse_unless_it_speaks(Connection *connection)
{
    if (connection->client.has_ended || connection_has_waited(connection, SNIFF_PATIENCE))
        connection_abort(connection, connection->dial.failure);
}

bool opening_step(Connection *connection)
{
    const Stream *client = &connection->client;
    const Stream *server = &connection->server;
    // On other ports the server may speak first, as those of mail and databases do.
    if (connection->look != LOOK_ALWAYS && !is_web_port(connection) &&
        allowance_is_left(connection))
        dial_begin(connection);
    if (connection->phase != PHASE_OPENING)
        return true;
    if (client->in.length)
        on_first_bytes(connection);
    else if (connection->dial.state == DIAL_FAILED)
        refuse_unless_it_speaks(connection);
    else if ((connection->dial.state == DIAL_OPEN && (server->in.length || server->has_ended)) ||
             (client->has_ended && connection->dial.state != DIAL_IDLE))
        begin_tunnel(connection, "tcp");
    else if (client->has_ended)
        connection->phase = PHASE_OVER;
    return false;
}
