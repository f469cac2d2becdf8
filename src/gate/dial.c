#include "gate/dial.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "gate/base64.h"
#include "gate/connection.h"
#include "gate/lookup.h"
#include "gate/publish.h"
#include "gate/tls.h"
#include "net/http.h"

#define PATIENCE (30 * SECOND)
#define PATIENCE_BEFORE_NEXT (2 * SECOND) // where there is another address to try

static Proxy http_proxy;
static Proxy https_proxy;

bool dial_prepare(Error *error)
{
    const GateOrders *orders = &gate.orders;
    return (!orders->http_proxy || proxy_parse(orders->http_proxy, &http_proxy, error)) &&
           (!orders->https_proxy || proxy_parse(orders->https_proxy, &https_proxy, error));
}

static size_t pinned(const Host *host, Endpoint *endpoints)
{
    size_t count = 0;
    EACH (pin, &gate.network->pins)
        if (count < MOST_ADDRESSES && host_agrees(host, &pin->host))
            endpoints[count++] = (Endpoint){pin->endpoint.address,
                                            pin->endpoint.port ? pin->endpoint.port : host->port};
    return count;
}

bool dial_stays_local(const Host *host)
{
    Endpoint endpoints[MOST_ADDRESSES];
    size_t count = pinned(host, endpoints);
    for (size_t i = 0; i < count; i++)
        if (address_scope(&endpoints[i].address) != SCOPE_LOOPBACK)
            return false;
    return count || host_is_local(host);
}

const Proxy *dial_proxy_for(const Host *host)
{
    const Proxy *proxy = host->port == HTTP_PORT ? &http_proxy : &https_proxy;
    Endpoint unused[MOST_ADDRESSES];
    bool goes_direct = !proxy->host.port || host_is_local(host) || pinned(host, unused) ||
                       proxy_is_bypassed(gate.orders.no_proxy, host);
    return goes_direct ? NULL : proxy;
}

char *proxy_authorization(const Proxy *proxy)
{
    if (!proxy->credentials)
        return NULL;
    AUTO_FREE char *encoded =
        base64_encode((Bytes){proxy->credentials, strlen(proxy->credentials)});
    return format("Basic %s", encoded);
}

void dial_reset(Connection *connection)
{
    Dial *dial = &connection->dial;
    while (dial->socket_count)
        close_fd(&dial->sockets[--dial->socket_count]);
    free(dial->failure);
    *dial = (Dial){.checks_name = dial->checks_name,
                   .proxy = dial->proxy,
                   .has_reached = dial->has_reached,
                   .reached = dial->reached};
    connection->server.is_held = true;
    connection->server.needs_tls = connection->client.tls != NULL;
}

static void give_up(Connection *connection, const char *why)
{
    Dial *dial = &connection->dial;
    dial->state = DIAL_FAILED;
    dial->is_connected = false;
    dial->failure = format("cannot reach %s%s%s: %s", host_text(&connection->host).text,
                           dial->proxy              ? " through the proxy "
                           : connection->is_inbound ? " inside"
                                                    : "",
                           dial->proxy ? host_text(&dial->proxy->host).text : "", why);
    replace_text(&connection->tally->failure, copy_text(why));
    connection_note_problem(connection, dial->failure);
    report_notice("%s", dial->failure);
}

static void refuse_address(Connection *connection, const Address *address)
{
    Dial *dial = &connection->dial;
    AddressText text = address_text(address);
    AUTO_FREE char *remedy = format("--resolve %s=%s", connection->host.name, text.text);
    dial->state = DIAL_FAILED;
    dial->is_denied = true;
    dial->failure = format("the name leads to %s, which is a %s address", text.text,
                           scope_name(address_scope(address)));
    connection_deny(connection,
                    (Denial){"private_address", .reason = dial->failure, .remedy = remedy});
}

static void try_next(Connection *connection, int last_cause)
{
    Dial *dial = &connection->dial;
    while (dial->tried < dial->count) {
        SocketAddress place;
        socklen_t length = endpoint_to_socket(&dial->candidates[dial->tried], &place);
        AUTO_CLOSE int fd =
            connection->is_inbound
                ? take_fd(&dial->sockets[dial->tried])
                : socket(place.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        dial->tried++;
        if (fd < 0 || setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
            (connect(fd, &place.any, length) < 0 && errno != EINPROGRESS)) {
            last_cause = last_cause ? last_cause : errno;
            continue;
        }
        stream_attach(&connection->server, take_fd(&fd));
        dial->state = DIAL_CONNECTING;
        dial->deadline =
            monotonic_now() + (dial->tried < dial->count ? PATIENCE_BEFORE_NEXT : PATIENCE);
        connection_is_due(connection, dial->deadline);
        return;
    }
    give_up(connection, strerror(last_cause ? last_cause : EMFILE));
}

// The addresses that are vetted here are the ones connected to: nothing resolves the name again.
static void take_addresses(Connection *connection, const Host *target)
{
    Dial *dial = &connection->dial;
    const Lookup *found = lookup(target->name);
    if (!found)
        return;
    for (size_t i = 0; i < found->count; i++) {
        Endpoint endpoint = {found->addresses[i], target->port};
        if (dial->proxy || network_may_dial(gate.network, &endpoint))
            dial->candidates[dial->count++] = endpoint;
    }
    if (!found->count)
        give_up(connection, found->failure);
    else if (!dial->count)
        refuse_address(connection, &found->addresses[0]);
}

static void find_candidates(Connection *connection)
{
    Dial *dial = &connection->dial;
    const Host *target = dial->proxy ? &dial->proxy->host : &connection->host;
    if (connection->is_inbound && !publish_take_sockets(dial))
        return;
    dial->count = pinned(target, dial->candidates);
    if (target->is_address) {
        dial->candidates[dial->count++] = (Endpoint){target->address, target->port};
    } else if (host_is_local(target)) {
        for (; dial->count < (connection->is_inbound ? dial->socket_count : COUNT(loopbacks));
             dial->count++)
            dial->candidates[dial->count] = (Endpoint){loopbacks[dial->count], target->port};
    } else if (!dial->count) {
        take_addresses(connection, target);
        if (!dial->count)
            return;
    }
    try_next(connection, 0);
}

void dial_begin(Connection *connection)
{
    Dial *dial = &connection->dial;
    if (dial->state != DIAL_IDLE)
        return;
    dial->state = DIAL_PREPARING;
    dial->proxy = dial_proxy_for(&connection->host);
    dial->deadline = monotonic_now() + PATIENCE;
    if (connection->is_inbound)
        publish_ask_for_sockets();
}

static void ask_proxy(Connection *connection)
{
    HostText target = host_text(&connection->host);
    AUTO_HEAD HttpHead request = {copy_text("CONNECT"), copy_text(target.text), .minor = 1};
    AUTO_FREE char *authorization = proxy_authorization(connection->dial.proxy);
    http_add(&request, "Host", target.text);
    if (authorization)
        http_add(&request, "Proxy-Authorization", authorization);
    http_write_head(&request, &connection->server.wire);
    connection->dial.state = DIAL_ASKING_PROXY;
}

static void await_connect(Connection *connection)
{
    Dial *dial = &connection->dial;
    int cause = ETIMEDOUT;
    if (connection->server.is_writable)
        getsockopt(connection->server.fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    else if (!connection_is_due(connection, dial->deadline))
        return;
    if (cause) {
        try_next(connection, cause);
        return;
    }
    dial->is_connected = dial->has_reached = true;
    dial->reached = dial->candidates[dial->tried - 1].address;
    dial->deadline = monotonic_now() + PATIENCE;
    dial->state = DIAL_OPEN;
    if (dial->proxy && !dial->speaks_to_proxy)
        ask_proxy(connection);
}

static void await_proxy(Connection *connection)
{
    Stream *server = &connection->server;
    AUTO_HEAD HttpHead reply = {0};
    size_t used;
    Error error;
    Parse verdict = http_parse_response(stream_input(server), &reply, &used, &error);
    AUTO_FREE char *answer =
        format("it answered %d%s", reply.status,
               reply.status == 407 ? "; write the proxy as http://USER:PASSWORD@HOST:PORT" : "");
    if (verdict == PARSE_DONE && reply.status / 100 == 2) {
        stream_consume(server, used);
        connection->dial.state = DIAL_OPEN;
    } else if (verdict != PARSE_MORE) {
        give_up(connection, verdict == PARSE_DONE ? answer : error.text);
    } else if (server->has_ended || connection_is_due(connection, connection->dial.deadline)) {
        give_up(connection, "it gave no answer");
    }
}

static void secure(Connection *connection)
{
    Stream *server = &connection->server;
    Dial *dial = &connection->dial;
    if (!server->tls) {
        SSL *tls = tls_connecting(&connection->host, dial->checks_name ? NULL : &dial->reached);
        dial->deadline = monotonic_now() + PATIENCE;
        if (!tls) {
            give_up(connection, "the gate could not begin TLS");
            return;
        }
        stream_start_tls(server, tls);
    }
    AUTO_FREE char *why = server->failure ? format("%s%s", server->failure,
                                                   strstr(server->failure, "issuer") ||
                                                           strstr(server->failure, "self")
                                                       ? "; if its CA is yours, add --ca FILE"
                                                       : "")
                                          : NULL;
    if (why || server->has_ended || connection_is_due(connection, dial->deadline))
        give_up(connection, why ? why : "it did not finish the TLS handshake");
}

void dial_step(Connection *connection)
{
    Dial *dial = &connection->dial;
    if (dial->state == DIAL_PREPARING)
        find_candidates(connection);
    else if (dial->state == DIAL_CONNECTING)
        await_connect(connection);
    else if (dial->state == DIAL_ASKING_PROXY)
        await_proxy(connection);
    if (dial->state == DIAL_PREPARING && connection_is_due(connection, dial->deadline))
        give_up(connection, "looking it up took too long");
    dial->is_secured |= stream_is_secure(&connection->server);
    if (dial->state == DIAL_OPEN && connection->server.needs_tls && !dial->is_secured)
        secure(connection);
    connection->server.is_held = dial->state != DIAL_OPEN;
    connection->has_reached_server |=
        dial->state == DIAL_OPEN && (dial->is_secured || !connection->server.needs_tls);
}
