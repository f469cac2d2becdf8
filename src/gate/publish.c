#include "gate/publish.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/text.h"
#include "gate/connection.h"
#include "gate/doors.h"

static LIST(struct event *) listeners;
static struct event *plug;
static LIST(PassedFds) delivered;
static int diagnostics = -1;
static uid_t caller;

typedef struct {
    struct nlmsghdr header;
    union {
        struct inet_diag_req_v2 request;
        struct inet_diag_msg answer;
    };
} Inquiry;

// A socket that is closed already has no file, and reads as root's.
static bool find_owner(int fd, uid_t *owner)
{
    struct sockaddr_in own = {0};
    struct sockaddr_in peer = {0};
    if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) < 0 ||
        getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) < 0)
        return false;
    Inquiry inquiry = {{NLMSG_LENGTH(sizeof inquiry.request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}};
    inquiry.request =
        (struct inet_diag_req_v2){AF_INET, IPPROTO_TCP,
                                  .id = {peer.sin_port,
                                         own.sin_port,
                                         {peer.sin_addr.s_addr},
                                         {own.sin_addr.s_addr},
                                         .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    if (send(diagnostics, &inquiry, inquiry.header.nlmsg_len, 0) < 0 ||
        recv(diagnostics, &inquiry, sizeof inquiry, MSG_DONTWAIT) < 0 ||
        inquiry.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    *owner = inquiry.answer.idiag_uid;
    return inquiry.answer.idiag_inode && inquiry.answer.idiag_state != TCP_LISTEN;
}

static void on_visitor(int listener, short what, void *context)
{
    (void)what;
    const PublishedPort *ports = context;
    Host host = {.name = LOCALHOST, .port = ports->inside};
    int fd = accept_next(listener);
    uid_t owner;
    if (fd < 0)
        return;
    bool is_known = find_owner(fd, &owner);
    if (!is_known || (owner && owner != caller && owner != gate.orders.sudo_user)) {
        report_denial(&(Denial){"visitor", &host,
                                is_known ? "a published port serves only your own processes"
                                         : "the visitor's socket has no owner to check",
                                .is_quiet = !is_known});
        close_abruptly(fd);
        return;
    }
    setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    Connection *connection = connection_open(fd, &host, true);
    if (connection)
        connection_advance(connection);
}

// Without the kernel's inet_diag module, every visitor would be turned away.
static bool can_find_owners(int listener)
{
    SocketAddress place;
    socklen_t length = sizeof place;
    AUTO_CLOSE int trial = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (getsockname(listener, &place.any, &length) < 0 || connect(trial, &place.any, length) < 0)
        return false;
    AUTO_CLOSE int accepted = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    uid_t owner;
    return accepted < 0 || find_owner(trial, &owner) || find_owner(accepted, &owner);
}

bool publish_open(const PublishedPort *ports, int listener, Error *error)
{
    if (diagnostics < 0) {
        caller = getuid();
        diagnostics = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
        if (!can_find_owners(listener))
            return fail(error, "cannot tell who connects to a published port; it needs the "
                               "kernel's tcp_diag module: sudo modprobe tcp_diag");
    }
    *APPEND(&listeners) = watch_readable(listener, on_visitor, (void *)ports);
    return true;
}

void publish_close(void)
{
    EACH (listener, &listeners)
        event_del(*listener);
}

static bool names_this_machine(const char *authority)
{
    Host host;
    Error ignored;
    return host_parse(authority, &host, &ignored) &&
           (host_is_local(&host) || ends_with(host.name, "." LOCALHOST));
}

bool publish_vet_request(const HttpHead *request, Error *error)
{
    const char *host = http_get(request, "Host");
    if (host && !names_this_machine(host))
        return fail(error, "a published port answers only to localhost and 127.0.0.1");
    EACH (field, &request->fields) {
        const char *authority = strstr(field->value, "://");
        if (strcasecmp(field->name, "Origin") == 0 &&
            !(authority && names_this_machine(authority + strlen("://"))))
            return fail(error, "a published port serves no page from another origin");
    }
    return true;
}

static void on_delivery(int fd, short what, void *context)
{
    (void)what, (void)context;
    char ignored;
    PassedFds sockets;
    if (!channel_receive(fd, &ignored, sizeof ignored, &sockets)) {
        event_del(plug);
        return;
    }
    *APPEND(&delivered) = sockets;
    connections_advance(true);
}

// If init is so far behind that this does not fit, the dial times out.
void publish_ask_for_sockets(void)
{
    if (!plug)
        plug = watch_readable(GATE_PLUG_FD, on_delivery, NULL);
    send(GATE_PLUG_FD, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool publish_take_sockets(Dial *dial)
{
    if (!delivered.count)
        return false;
    PassedFds *sockets = &delivered.items[--delivered.count];
    for (; dial->socket_count < sockets->count && dial->socket_count < COUNT(dial->sockets);
         dial->socket_count++)
        dial->sockets[dial->socket_count] = take_fd(&sockets->fds[dial->socket_count]);
    passed_fds_close(sockets);
    return true;
}
