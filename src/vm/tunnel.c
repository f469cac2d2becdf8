#include "vm/tunnel.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// The top bits of a connection's number say so, and which side opened it.
#define CONNECTION_BIT (UINT32_C(1) << 31)
#define GUEST_BIT (UINT32_C(1) << 30)

static int open_socket(const Endpoint *endpoint, SocketAddress *place, socklen_t *length)
{
    *length = endpoint_to_socket(endpoint, place);
    int fd = socket(place->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0)
        setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static int listen_at(const Endpoint *endpoint)
{
    SocketAddress place;
    socklen_t length;
    AUTO_CLOSE int fd = open_socket(endpoint, &place, &length);
    return fd >= 0 && bind(fd, &place.any, length) == 0 && listen(fd, SOMAXCONN) == 0 ? take_fd(&fd)
                                                                                      : -1;
}

// On loopback a refusal is known by the time that the call returns.
static int dial(const Endpoint *endpoint)
{
    SocketAddress place;
    socklen_t length;
    AUTO_CLOSE int fd = open_socket(endpoint, &place, &length);
    int refusal = 0;
    return fd >= 0 && (connect(fd, &place.any, length) == 0 || errno == EINPROGRESS) &&
                   getsockopt(fd, SOL_SOCKET, SO_ERROR, &refusal, &(socklen_t){sizeof refusal}) ==
                       0 &&
                   !refusal
               ? take_fd(&fd)
               : -1;
}

bool tunnel_open(Tunnel *tunnel, int link, const Blueprint *blueprint, bool is_guest, Error *error)
{
    *tunnel = (Tunnel){link_open(link, is_guest), is_guest, blueprint};
    EACH (passage, &blueprint->passages) {
        bool listens = passage->leads_in != is_guest;
        int listener = *APPEND(&tunnel->listeners) = listens ? listen_at(&passage->endpoint) : -1;
        // A port may be named twice, and a kernel may lack IPv6.
        if (listens && listener < 0 && errno != EADDRINUSE &&
            address_is_ipv4(&passage->endpoint.address))
            return fail_errno(error, "cannot listen on port %u inside", passage->endpoint.port);
    }
    return true;
}

void tunnel_add(Tunnel *tunnel, uint32_t id, int fd, StreamKind kind)
{
    *APPEND(&tunnel->streams) = stream_open(id, fd, kind);
}

Stream *tunnel_find(Tunnel *tunnel, uint32_t id)
{
    EACH (stream, &tunnel->streams)
        if (stream->id == id && !stream_is_over(stream))
            return stream;
    return NULL;
}

static void accept_connection(Tunnel *tunnel, uint32_t passage)
{
    int fd = accept4(tunnel->listeners.items[passage], NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    uint32_t id =
        CONNECTION_BIT | (tunnel->is_guest ? GUEST_BIT : 0) | (tunnel->connections++ % GUEST_BIT);
    link_send(&tunnel->link, FRAME_OPEN, id, &passage, sizeof passage);
    tunnel_add(tunnel, id, fd, STREAM_SOCKET);
}

static int dial_passage(const Tunnel *tunnel, const Frame *frame)
{
    uint32_t place;
    if (!frame_holds(frame, &place, sizeof place) || place >= tunnel->blueprint->passages.count ||
        tunnel->streams.count >= MOST_STREAMS || !(frame->id & CONNECTION_BIT))
        return -1;
    const Passage *passage = &tunnel->blueprint->passages.items[place];
    if (passage->leads_in != tunnel->is_guest)
        return -1;
    int fd = dial(&passage->endpoint);
    Endpoint other = {loopbacks[address_is_ipv4(&passage->endpoint.address)],
                      passage->endpoint.port};
    return fd >= 0 ? fd : dial(&other);
}

static void open_connection(Tunnel *tunnel, const Frame *frame)
{
    int fd = dial_passage(tunnel, frame);
    if (fd >= 0) {
        tunnel_add(tunnel, frame->id, fd, STREAM_SOCKET);
        return;
    }
    link_send(&tunnel->link, FRAME_REFUSE, frame->id, NULL, 0);
    link_send(&tunnel->link, FRAME_END, frame->id, NULL, 0);
}

int64_t tunnel_input_moved(Tunnel *tunnel)
{
    EACH (stream, &tunnel->streams)
        if (stream->id == MAIN_COMMAND + STDIN_FILENO)
            tunnel->input_moved = stream->moved;
    return tunnel->input_moved;
}

static void clear_streams(Tunnel *tunnel)
{
    tunnel_input_moved(tunnel);
    size_t kept = 0;
    EACH (stream, &tunnel->streams)
        if (stream_is_over(stream))
            stream_close(stream);
        else
            tunnel->streams.items[kept++] = *stream;
    tunnel->streams.count = kept;
}

static void serve(Tunnel *tunnel, const struct pollfd *polled)
{
    if (polled++->revents & ~POLLOUT)
        link_fill(&tunnel->link);
    EACH (stream, &tunnel->streams)
        if (polled++->revents || stream->last_bytes || stream->cut_at)
            stream_pump(stream, &tunnel->link);
    for (uint32_t i = 0; i < tunnel->listeners.count; i++)
        if (polled++->revents)
            accept_connection(tunnel, i);
}

void tunnel_wait(Tunnel *tunnel, struct pollfd *others, size_t count, int patience)
{
    GuestLink *link = &tunnel->link;
    link_flush(link);
    clear_streams(tunnel);
    size_t total = count + 1 + tunnel->streams.count + tunnel->listeners.count;
    AUTO_FREE struct pollfd *polled = allocate(total * sizeof *polled);
    memcpy(polled, others, count * sizeof *polled);
    struct pollfd *next = polled + count;
    *next++ = (struct pollfd){link->is_closed ? -1 : link->fd,
                              link->out.length ? POLLIN | POLLOUT : POLLIN, 0};
    EACH (stream, &tunnel->streams) {
        *next = stream_wants(stream, link);
        patience = next++->events & POLLIN && stream->last_bytes ? 0 : patience;
    }
    EACH (listener, &tunnel->listeners)
        *next++ = (struct pollfd){tunnel->streams.count < MOST_STREAMS ? *listener : -1, POLLIN, 0};
    poll(polled, total, patience);
    memcpy(others, polled, count * sizeof *polled);
    serve(tunnel, polled + count);
}

bool tunnel_next(Tunnel *tunnel, Frame *frame)
{
    while (link_next(&tunnel->link, frame)) {
        if (frame->kind > FRAME_OPEN)
            return true;
        Stream *stream = tunnel_find(tunnel, frame->id);
        if (stream)
            stream_hear(stream, &tunnel->link, frame);
        else if (frame->kind == FRAME_OPEN)
            open_connection(tunnel, frame);
    }
    return false;
}

bool stream_belongs(const Stream *stream, uint32_t command)
{
    return stream->id & CONNECTION_BIT ? command == MAIN_COMMAND
                                       : stream->id / COMMAND_STREAMS * COMMAND_STREAMS == command;
}
