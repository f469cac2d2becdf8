// The HTTP phase of a connection: one exchange after another.
#include "gate/exchange.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "gate/secrets.h"

// A client that is turned away in the middle of a reply sees that reply cut off.
void exchange_fail(Connection *connection, int status, const char *problem)
{
    Exchange *exchange = connection->exchange;
    connection_note_problem(connection, problem);
    if (exchange->reply.is_head_sent) {
        connection->ends_abruptly = exchange->reply.framing == BODY_UNTIL_CLOSE;
    } else {
        AUTO_FREE char *text = format("cloche: %s\n", problem);
        exchange->source = FROM_GATE;
        exchange->keeps_alive = false;
        reply_with_text(exchange, status, text);
        reply_step(connection);
    }
    connection_close(connection);
}

static const char *path_for_record(const Exchange *exchange)
{
    const LeakWatch *watch = exchange->request.screen.watch;
    return watch && watch->found_in_target ? NULL : exchange->path;
}

void exchange_refuse(Connection *connection, int status, Denial denial)
{
    Exchange *exchange = connection->exchange;
    denial.path = path_for_record(exchange);
    denial.method = denial.path ? exchange->method : NULL;
    connection_deny(connection, denial);
    AUTO_FREE char *problem = format("denied: %s", denial.reason);
    exchange_fail(connection, status, problem);
}

static void report_request(Connection *connection, const Exchange *exchange)
{
    AUTO_FREE char *source = choice_name(SOURCE_NAMES, (int)exchange->source + 1);
    AUTO_FREE char *secrets =
        exchange->secrets.count ? strings_join(&exchange->secrets, ",") : NULL;
    const char *path = path_for_record(exchange);
    connection->tally->requests++;
    connection->tally->simulated +=
        exchange->source == FROM_MOCK || exchange->source == FROM_REPLAY;
    REPORT(EVENT_REQUEST, NUMBER("connection", connection->id), HOST(&connection->host),
           TEXT("method", path ? exchange->method : NULL), TEXT("path", path),
           NONZERO("status", exchange->reply.is_head_sent ? exchange->reply.head.status : 0),
           TEXT("source", source), NUMBER("sent", exchange->request.bytes),
           NUMBER("received", exchange->reply.bytes), SWITCH("complete", exchange->reply.is_sent),
           TEXT("secrets", secrets));
}

void exchange_end(Connection *connection)
{
    Exchange *exchange = connection->exchange;
    if (!exchange)
        return;
    if (exchange->method)
        report_request(connection, exchange);
    transcript_free(exchange->transcript);
    message_free(&exchange->request);
    message_free(&exchange->reply);
    strings_free(&exchange->secrets);
    free(exchange->method);
    free(exchange->path);
    free(exchange->upgrade);
    free(exchange->own_text);
    free(exchange);
    connection->exchange = NULL;
}

static Exchange *new_exchange(Connection *connection)
{
    Exchange *exchange = connection->exchange = allocate(sizeof *exchange);
    exchange->request.screen = screen_open();
    exchange->reply.screen = screen_open();
    connection->waiting_since = 0;
    return exchange;
}

static void refuse_head(Connection *connection, int status, const char *reason)
{
    new_exchange(connection);
    exchange_refuse(connection, status, (Denial){"malformed", .reason = reason});
}

static void on_client_gone(Connection *connection)
{
    const Stream *client = &connection->client;
    if (client->tls && !connection->has_had_request && client->failure &&
        strstr(client->failure, "TLS")) {
        AUTO_FREE char *reason =
            format("%s; an inspected host needs HTTP/1.1, and a client that trusts "
                   "/etc/cloche/extra-roots.pem",
                   client->failure);
        connection_deny(connection, (Denial){"tls", .reason = reason});
    }
    if (client->in.length)
        refuse_head(connection, 400, "the request's head was never finished");
    else
        connection_close(connection);
}

// What an idle server says or does ends only its own side, which is dialled again when needed.
static void drop_idle_server(Connection *connection)
{
    const Stream *server = &connection->server;
    if (connection->dial.state == DIAL_OPEN && (server->has_ended || server->in.length)) {
        stream_close(&connection->server, false);
        dial_reset(connection);
    }
}

static bool await_request(Connection *connection)
{
    Stream *client = &connection->client;
    drop_idle_server(connection);
    if (stream_unsent(client) >= STREAM_FULL)
        return false;
    HttpHead head;
    size_t used;
    Error error;
    Parse verdict = client->in.length
                        ? http_parse_request(stream_input(client), &head, &used, &error)
                        : PARSE_MORE;
    bool is_awaited = client->in.length || (client->tls && !stream_is_secure(client));
    if (verdict == PARSE_DONE) {
        stream_consume(client, used);
        new_exchange(connection)->request.head = head;
        connection->has_had_request = true;
        request_begin(connection);
    } else if (verdict == PARSE_BAD) {
        refuse_head(connection, 400, error.text);
    } else if (client->has_ended) {
        on_client_gone(connection);
    } else if (!is_awaited) {
        connection->waiting_since = 0;
    } else if (connection_has_waited(connection, CLIENT_PATIENCE)) {
        const char *reason = "the request's head took too long";
        if (client->in.length)
            refuse_head(connection, 408, reason);
        else
            connection_abort(connection, reason);
    }
    return verdict != PARSE_MORE;
}

static void conclude(Connection *connection)
{
    const Exchange *exchange = connection->exchange;
    bool is_screened = exchange->request.screen.watch || secrets_echoes(connection);
    bool switches = exchange->switches;
    bool goes_on = exchange->keeps_alive && exchange->request.is_sent;
    exchange_end(connection);
    if (switches && is_screened)
        frames_begin(connection);
    else if (switches)
        connection->phase = PHASE_TUNNEL;
    else if (!goes_on)
        connection_close(connection);
}

bool exchange_step(Connection *connection)
{
    if (!connection->exchange)
        return await_request(connection);
    if (connection->client.failure) {
        connection_abort(connection, NULL);
        return true;
    }
    if (!connection_is_due(connection, connection->not_before))
        return false;
    bool moved = request_step(connection);
    if (connection->phase == PHASE_HTTP)
        moved |= reply_step(connection);
    if (connection->phase == PHASE_HTTP && connection->exchange->reply.is_sent) {
        conclude(connection);
        return true;
    }
    return moved;
}
