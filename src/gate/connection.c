#include "gate/connection.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "gate/allowance.h"

// A close with input unread is a reset, which could overtake the reply.
#define LINGER (5 * SECOND)
enum {
    MOST_TURNS = 16 // before other connections get theirs
};

static Connection *first;
static size_t open_count;
static int64_t last_id;

static void on_timer(int fd, short what, void *connection)
{
    (void)fd, (void)what;
    connection_advance(connection);
}

Connection *connection_open(int fd, const Host *host, bool is_inbound)
{
    if (open_count >= MOST_CONNECTIONS) {
        AUTO_FREE char *reason = format("%d connections are open already", MOST_CONNECTIONS);
        report_denial(&(Denial){"limit", host, reason});
        close_abruptly(fd);
        return NULL;
    }
    Connection *connection = allocate(sizeof *connection);
    *connection = (Connection){
        .id = ++last_id,
        .host = *host,
        .is_inbound = is_inbound,
        .look = is_inbound ? LOOK_NEVER : network_look(gate.network, host),
        .tally = is_inbound ? tally_of_visitors() : tally_of(host, true),
        .timer = evtimer_new(gate.loop, on_timer, connection),
        .next = first,
    };
    first = connection;
    open_count++;
    stream_init(&connection->client, connection_advance, connection);
    stream_init(&connection->server, connection_advance, connection);
    stream_attach(&connection->client, fd);
    connection->client.is_readable = connection->client.is_writable = true;
    dial_reset(connection);
    return connection;
}

size_t connections_open(void)
{
    return open_count;
}

void connection_report(Connection *connection, const char *protocol, bool is_inspected)
{
    if (connection->is_reported)
        return;
    connection->is_reported = true;
    connection->tally->connections++;
    connection->tally->inspected += is_inspected;
    REPORT(EVENT_CONNECTION, NUMBER("connection", connection->id), HOST(&connection->host),
           TEXT("direction", connection->is_inbound ? "in" : "out"), TEXT("protocol", protocol),
           SWITCH("inspected", is_inspected));
}

void connection_deny(Connection *connection, Denial denial)
{
    denial.host = &connection->host;
    denial.connection = connection->id;
    report_denial(&denial);
}

void connection_note_problem(Connection *connection, const char *problem)
{
    if (problem && !connection->problem)
        connection->problem = copy_text(problem);
}

void connection_close(Connection *connection)
{
    connection->phase = PHASE_CLOSING;
    connection->waiting_since = 0;
}

void connection_abort(Connection *connection, const char *problem)
{
    connection_note_problem(connection, problem);
    connection->ends_abruptly = true;
    connection->phase = PHASE_OVER;
}

static void destroy(Connection *connection)
{
    exchange_end(connection);
    frames_end(connection);
    // Nothing passed unread on a connection whose protocol never became known.
    connection_report(connection, "none", connection->look != LOOK_NEVER);
    connection->tally->reached += connection->has_reached_server;
    connection->tally->sent += connection->sent;
    connection->tally->received += connection->received;
    const Dial *dial = &connection->dial;
    AddressText address = address_text(&dial->reached);
    REPORT(EVENT_DISCONNECT, NUMBER("connection", connection->id), HOST(&connection->host),
           TEXT(dial->proxy ? "proxy" : "address", dial->has_reached ? address.text : NULL),
           NUMBER("sent", connection->sent), NUMBER("received", connection->received),
           TEXT("problem", connection->problem));
    stream_close(&connection->client, connection->ends_abruptly);
    stream_close(&connection->server, connection->ends_abruptly);
    dial_reset(connection);
    event_free(connection->timer);
    Connection **link = &first;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;
    open_count--;
    free(connection->problem);
    free(connection);
}

bool connection_is_due(Connection *connection, int64_t time)
{
    if (!time || time <= monotonic_now())
        return true;
    if (!connection->wake_at || time < connection->wake_at)
        connection->wake_at = time;
    return false;
}

bool connection_has_waited(Connection *connection, int64_t patience)
{
    if (!connection->waiting_since)
        connection->waiting_since = monotonic_now();
    return connection_is_due(connection, connection->waiting_since + patience);
}

static bool closing_step(Connection *connection)
{
    Stream *client = &connection->client;
    bool had_input = client->in.length;
    exchange_end(connection);
    stream_close(&connection->server, connection->ends_abruptly);
    dial_reset(connection);
    stream_consume(client, client->in.length);
    client->wants_shut = !connection->ends_abruptly;
    bool is_delivered = connection->ends_abruptly ? !stream_unsent(client) : client->is_shut;
    if (client->failure || (is_delivered && (client->has_ended || connection->ends_abruptly ||
                                             connection_has_waited(connection, LINGER))))
        connection->phase = PHASE_OVER;
    return had_input;
}

static bool take_input(Connection *connection)
{
    Stream *client = &connection->client;
    size_t most = stream_wants_input(client) ? allowance_of(connection, FROM_CLIENT) : 0;
    size_t taken = stream_fill(client, most);
    allowance_charge(connection, FROM_CLIENT, taken);
    *(connection->is_inbound ? &connection->received : &connection->sent) += (int64_t)taken;
    return (taken |
            (connection->dial.is_connected ? stream_fill(&connection->server, SIZE_MAX) : 0));
}

static bool give_output(Connection *connection)
{
    Stream *client = &connection->client;
    size_t most = stream_unsent(client) ? allowance_of(connection, TO_CLIENT) : 0;
    size_t given = stream_flush(client, most);
    allowance_charge(connection, TO_CLIENT, given);
    *(connection->is_inbound ? &connection->sent : &connection->received) += (int64_t)given;
    return given |
           (connection->dial.is_connected ? stream_flush(&connection->server, SIZE_MAX) : 0);
}

// Changes that move no byte, but that a step has to see.
static unsigned milestones(const Connection *connection)
{
    unsigned bits = connection->phase << 4 | connection->dial.state;
    const Stream *streams[] = {&connection->client, &connection->server};
    for (size_t i = 0; i < COUNT(streams); i++)
        bits = bits << 4 | streams[i]->has_ended << 3 | streams[i]->wants_shut << 2 |
               streams[i]->is_shut << 1 | (streams[i]->failure != NULL);
    return bits;
}

static bool take_turn(Connection *connection)
{
    static bool (*const steps[])(Connection *) = {opening_step, exchange_step, frames_step,
                                                  tunnel_step, closing_step};
    unsigned before = milestones(connection);
    bool moved = take_input(connection);
    if (connection->phase != PHASE_OVER)
        moved |= steps[connection->phase](connection);
    if (connection->phase < PHASE_CLOSING)
        dial_step(connection);
    if (connection->phase != PHASE_OVER)
        moved |= give_output(connection);
    return moved || milestones(connection) != before;
}

// With the workload gone, only what it sent is still of use to anyone.
static bool is_pointless(const Connection *connection)
{
    const Stream *inner = connection->is_inbound ? &connection->server : &connection->client;
    const Stream *outer = connection->is_inbound ? &connection->client : &connection->server;
    return gate.is_finishing && (inner->has_ended || inner->failure || inner->fd < 0) &&
           !stream_unsent(outer);
}

void connection_advance(void *context)
{
    Connection *connection = context;
    int turns = 0;
    connection->wake_at = 0;
    while (connection->phase != PHASE_OVER && turns < MOST_TURNS && take_turn(connection))
        turns++;
    if (connection->phase == PHASE_OVER || (turns < MOST_TURNS && is_pointless(connection))) {
        destroy(connection);
    } else if (turns == MOST_TURNS || connection->wake_at) {
        int64_t left = turns == MOST_TURNS ? 0 : connection->wake_at - monotonic_now();
        struct timespec wait = as_timespec(left < 0 ? 0 : left);
        evtimer_add(connection->timer, (&(struct timeval){wait.tv_sec, wait.tv_nsec / 1000}));
    } else {
        evtimer_del(connection->timer);
    }
}

void connections_advance(bool only_dialling)
{
    for (Connection *connection = first, *next; connection; connection = next) {
        next = connection->next;
        if (!only_dialling || connection->dial.state == DIAL_PREPARING)
            connection_advance(connection);
    }
}

void connections_abandon(void)
{
    while (first) {
        connection_abort(first, "the run ended before all was delivered");
        destroy(first);
    }
}
