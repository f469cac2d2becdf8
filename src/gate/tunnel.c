// Passes bytes both ways unread.
#include "gate/allowance.h"
#include "gate/connection.h"

static bool pass(Stream *from, Stream *to)
{
    if (!from->in.length || to->out.length)
        return false;
    Buffer spare = to->out;
    to->out = from->in;
    from->in = spare;
    return true;
}

// A reset is passed on as a reset, so that a cut-off transfer never looks whole.
static bool pass_ending(Connection *connection, const Stream *from, Stream *to)
{
    if (!from->has_ended || from->in.length)
        return false;
    if (!from->failure)
        to->wants_shut = true;
    else if (!stream_unsent(to))
        connection_abort(connection, from == &connection->server ? from->failure : NULL);
    return true;
}

void tunnel_pass_endings(Connection *connection)
{
    Stream *client = &connection->client;
    Stream *server = &connection->server;
    bool client_ended = pass_ending(connection, client, server);
    bool server_ended = pass_ending(connection, server, client);
    if (client_ended && server_ended && !stream_unsent(client) && !stream_unsent(server))
        connection->phase = PHASE_OVER;
}

bool tunnel_step(Connection *connection)
{
    if (!connection_is_due(connection, connection->not_before))
        return false;
    if (connection->dial.state == DIAL_IDLE && allowance_is_left(connection))
        dial_begin(connection);
    if (connection->dial.state == DIAL_FAILED)
        connection_abort(connection, connection->dial.failure);
    if (connection->phase != PHASE_TUNNEL)
        return true;
    bool moved = pass(&connection->client, &connection->server);
    if (connection->dial.state == DIAL_OPEN)
        moved |= pass(&connection->server, &connection->client);
    tunnel_pass_endings(connection);
    return moved;
}
