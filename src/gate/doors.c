#include "gate/doors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/channel.h"
#include "gate/ask.h"
#include "gate/connection.h"
#include "gate/names.h"
#include "gate/refusals.h"
#include "jail/network.h"

enum {
    AT_ONE_GO = 32, // so that a flood at one door leaves time for the rest
    MOST_AT_THE_END = 8192,
};

typedef bool Doorman(int socket);

typedef struct {
    int fd;
    Doorman *take_one;
    struct event *event;
} Door;

static Doors plan;
static LIST(Door *) doors;
static int spare = -1;

bool doors_have_port(uint16_t port)
{
    if (plan.takes_any_address) // word of a new one is sent before its first packet is
        doors_hear_supervisor();
    EACH (known, &plan.ports)
        if (*known == port)
            return true;
    return false;
}

bool doors_have_address(const Address *address)
{
    if (plan.takes_any_address)
        return true;
    EACH (range, &plan.ranges)
        if (range_holds(range, address) &&
            address_is_ipv4(&range->base) == address_is_ipv4(address))
            return true;
    return range_holds(&stand_in_addresses, address);
}

int accept_next(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 || (errno != EMFILE && errno != ENFILE))
        return fd;
    close_fd(&spare);
    fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0) {
        close_abruptly(fd);
        report_denial(
            &(Denial){"limit", .reason = "the gate is out of descriptors; raise ulimit -Hn"});
    }
    spare = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return -1;
}

// The kernel says where the connection was headed, so the workload cannot lie about it.
static bool admit(int listener)
{
    int fd = accept_next(listener);
    if (fd < 0)
        return false;
    SocketAddress own = {0};
    getsockname(fd, &own.any, &(socklen_t){sizeof own});
    Endpoint endpoint = endpoint_of_socket(&own);
    Host host = names_host_at(&endpoint);
    if (!network_allows(gate.network, &host) && ask_covers(&host)) {
        ask_about(fd, &host);
        return true;
    }
    if (!network_allows(gate.network, &host)) {
        refuse_host(&host);
        close_abruptly(fd);
        return true;
    }
    Connection *connection = connection_open(fd, &host, false);
    if (connection)
        connection_advance(connection);
    return true;
}

static void attend(const Door *door, int most)
{
    while (most-- && door->take_one(door->fd))
        continue;
}

static void on_knock(int fd, short what, void *door)
{
    (void)fd, (void)what;
    attend(door, AT_ONE_GO);
}

static void add_door(int fd, Doorman *doorman)
{
    Door *door = *APPEND(&doors) = allocate(sizeof *door);
    *door = (Door){fd, doorman, watch_readable(fd, on_knock, door)};
}

bool doors_hear_supervisor(void)
{
    GateAnswer answer;
    PassedFds passed;
    while (poll(&(struct pollfd){GATE_CHANNEL_FD, POLLIN, 0}, 1, 0) > 0) {
        if (!channel_receive(GATE_CHANNEL_FD, &answer, sizeof answer, &passed))
            return false;
        if (passed.count) {
            *APPEND(&plan.ports) = answer.new_port;
            add_door(passed.fds[0], admit);
        } else {
            ask_take_answer(&answer);
        }
    }
    return true;
}

bool doors_open(Error *error)
{
    static Doorman *const doormen[PLUG_END] = {[PLUG_LISTENER] = admit,
                                               [PLUG_DNS] = names_answer,
                                               [PLUG_RAW_TCP] = refusals_take_tcp,
                                               [PLUG_RAW_UDP] = refusals_take_udp};
    plan = network_doors(gate.network);
    spare = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    PlugRole role;
    PassedFds passed;
    while (channel_receive(GATE_PLUG_FD, &role, sizeof role, &passed) && passed.count == 1) {
        if (role >= PLUG_END)
            return true;
        add_door(passed.fds[0], doormen[role]);
    }
    return fail(error, "the gate did not get the sandbox's sockets");
}

void doors_close(void)
{
    EACH (door, &doors) {
        attend(*door, MOST_AT_THE_END);
        event_del((*door)->event);
    }
}
