#include "jail/network.h"

#include <errno.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/channel.h"
#include "base/clock.h"
#include "jail/netlink.h"
#include "net/dns.h"

enum {
    LOOPBACK_LINK = 1,
    // Routes to what is not allowed have one hop, and listeners ignore such packets. So connect()
    // fails, where it would otherwise succeed and be cut off. The gate decides either way.
    DENIED_HOPS = 1,
    SPARE_DOORS = 32,
    TCP_FLAGS_OFFSET = 13,
    IDLE_BEFORE_PROBE =
        60, // seconds; it tells a client that has left from one that only shut its side
    LINK_PATIENCE = 2000, // in milliseconds
};

const Address nameserver_address = IPV4(198, 18, 0, 1);
const AddressRange stand_in_addresses = {IPV4(198, 18, 0, 0), IPV4_PREFIX_BITS + 15};

// These two have IPv4 first.
static const Address own_addresses[] = {IPV4(198, 18, 0, 2), {{0x20, 0x01, 0, 0x02, [15] = 2}}};
static const AddressRange everywhere[] = {{IPV4(0, 0, 0, 0), IPV4_PREFIX_BITS}, {{{0}}, 0}};
static const Link gate_link = {100, "gate"};
static const Link sandbox_link = {101, "eth0"};

bool network_enter(Error *error)
{
    if (unshare(CLONE_NEWNET) < 0)
        return fail_errno(error, "cannot create a network namespace");
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0) ||
           fail_errno(error, "cannot bring up loopback");
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

static bool hand_over(int plug, PlugRole role, int fd)
{
    return fd >= 0 && channel_send(plug, &role, sizeof role, &(PassedFds){{fd}, 1});
}

static int open_socket(int family, int type)
{
    int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && family == AF_INET6)
        set_option(fd, SOL_IPV6, IPV6_V6ONLY, 0);
    return fd;
}

static int open_bound(int type, const Endpoint *endpoint)
{
    SocketAddress place;
    socklen_t length = endpoint_to_socket(endpoint, &place);
    AUTO_CLOSE int fd = open_socket(place.any.sa_family, type);
    return fd >= 0 && bind(fd, &place.any, length) == 0 ? take_fd(&fd) : -1;
}

static bool listen_at(int fd, const Endpoint *endpoint)
{
    return fd >= 0 && set_option(fd, SOL_IP, IP_MINTTL, DENIED_HOPS + 1) &&
           (address_is_ipv4(&endpoint->address) ||
            set_option(fd, SOL_IPV6, IPV6_MINHOPCOUNT, DENIED_HOPS + 1)) &&
           set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
           set_option(fd, SOL_TCP, TCP_KEEPIDLE, IDLE_BEFORE_PROBE) &&
           set_option(fd, SOL_TCP, TCP_NODELAY, 1) && listen(fd, SOMAXCONN) == 0;
}

static bool add_listener(int plug, const Endpoint *endpoint)
{
    AUTO_CLOSE int fd = open_bound(SOCK_STREAM, endpoint);
    return listen_at(fd, endpoint) && hand_over(plug, PLUG_LISTENER, fd);
}

static bool send_spares(int spares, size_t families)
{
    for (int sent = 0; spares >= 0 && sent < SPARE_DOORS; sent++) {
        AUTO_CLOSE int fd = open_socket(families > 1 ? AF_INET6 : AF_INET, SOCK_STREAM);
        if (fd < 0 || !channel_send(spares, &families, sizeof families, &(PassedFds){{fd}, 1}))
            return false;
    }
    return true;
}

int network_open_spare_door(int spares, uint16_t port)
{
    size_t families;
    PassedFds passed;
    if (poll(&(struct pollfd){spares, POLLIN, 0}, 1, 0) <= 0 ||
        !channel_receive(spares, &families, sizeof families, &passed) || !passed.count)
        return -1;
    AUTO_CLOSE int fd = passed.fds[0];
    Endpoint endpoint = {everywhere[families > 1].base, port};
    SocketAddress place;
    socklen_t length = endpoint_to_socket(&endpoint, &place);
    return bind(fd, &place.any, length) == 0 && listen_at(fd, &endpoint) ? take_fd(&fd) : -1;
}

// A raw IPv4 socket sees the IP header first, and a raw IPv6 one does not.
static bool keep_only_openings(int fd, int family)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
        BPF_STMT(BPF_LD | BPF_B | (family == AF_INET ? BPF_IND : BPF_ABS), TCP_FLAGS_OFFSET),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_SYN, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT8_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog program = {COUNT(steps), steps};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0;
}

static bool add_raw(int plug, int family, PlugRole role)
{
    AUTO_CLOSE int fd = socket(family, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC,
                               role == PLUG_RAW_TCP ? IPPROTO_TCP : IPPROTO_UDP);
    return fd >= 0 && (role != PLUG_RAW_TCP || keep_only_openings(fd, family)) &&
           (family == AF_INET || (set_option(fd, SOL_IPV6, IPV6_FREEBIND, 1) &&
                                  set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, 1))) &&
           hand_over(plug, role, fd);
}

// 2 with IPv6, which a host may lack or have switched off.
static size_t count_families(void)
{
    AUTO_CLOSE int fd = open_bound(SOCK_DGRAM, &(Endpoint){loopbacks[1], 0});
    return fd < 0 ? 1 : 2;
}

static bool furnish_gate_side(const Doors *doors, int netlink, size_t families, int plug)
{
    for (size_t i = 0; i < families; i++) {
        Route all = {everywhere[i], LOOPBACK_LINK, .is_local = true, .in_local_table = true};
        int family = i ? AF_INET6 : AF_INET;
        if (!netlink_add_route(netlink, &all) || !add_raw(plug, family, PLUG_RAW_TCP) ||
            !add_raw(plug, family, PLUG_RAW_UDP))
            return false;
    }
    EACH (port, &doors->ports)
        if (!add_listener(plug, &(Endpoint){everywhere[families - 1].base, *port}))
            return false;
    AUTO_CLOSE int dns = open_bound(SOCK_DGRAM, &(Endpoint){nameserver_address, DNS_PORT});
    return hand_over(plug, PLUG_DNS, dns);
}

// The kernel starts a link in the background, and drops packets until then.
static bool await_link(int netlink, int link)
{
    for (int waited = 0; waited < LINK_PATIENCE * 10; waited++) {
        if (netlink_is_running(netlink, link))
            return true;
        sleep_for(MILLISECOND / 10);
    }
    return false;
}

static bool join(const Doors *doors, int gate, int sandbox, size_t families)
{
    if (!netlink_raise(gate, gate_link.index) || !netlink_raise(sandbox, sandbox_link.index))
        return false;
    for (size_t i = 0; i < families; i++) {
        Route back = {{own_addresses[i], ADDRESS_BITS}, gate_link.index, .in_local_table = true};
        Route denied = {everywhere[i], sandbox_link.index,
                        .hop_limit = doors->takes_any_address ? 0 : DENIED_HOPS};
        if (!netlink_add_address(sandbox, sandbox_link.index, &own_addresses[i]) ||
            !netlink_add_route(gate, &back) || !netlink_add_route(sandbox, &denied))
            return false;
    }
    EACH (range, &doors->ranges)
        if ((families > 1 || address_is_ipv4(&range->base)) &&
            !netlink_add_route(sandbox, &(Route){*range, sandbox_link.index}))
            return false;
    return netlink_add_route(sandbox, &(Route){stand_in_addresses, sandbox_link.index}) &&
           await_link(gate, gate_link.index) && await_link(sandbox, sandbox_link.index);
}

bool network_enter_gated(const Doors *doors, int plug, int spares, Error *error)
{
    if (!network_enter(error))
        return false;
    size_t families = count_families();
    AUTO_CLOSE int gate = netlink_open();
    if (!furnish_gate_side(doors, gate, families, plug) || !send_spares(spares, families))
        return fail_errno(error, "cannot open the gate's sockets");
    if (!network_enter(error))
        return false;
    AUTO_CLOSE int sandbox = netlink_open();
    if (!netlink_add_pair(gate, &gate_link, &sandbox_link)) {
        error_set_errno(error, "cannot create a link to the gate");
        return fail_with_remedy(error, "; it needs the kernel's veth module: sudo modprobe veth");
    }
    if (!join(doors, gate, sandbox, families))
        return fail_errno(error, "cannot route the sandbox to the gate");
    EACH (door, &doors->local)
        if ((families > 1 || address_is_ipv4(&door->address)) && !add_listener(plug, door))
            return fail_errno(error, "cannot listen on port %u inside", door->port);
    AUTO_CLOSE int anchor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return hand_over(plug, PLUG_END, anchor) || fail_errno(error, "cannot reach the gate");
}
