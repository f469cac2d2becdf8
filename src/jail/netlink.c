#include "jail/netlink.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_MTU = 65535,
    CREATE = NLM_F_ACK | NLM_F_CREATE,
};

typedef union {
    struct nlmsghdr header;
    char bytes[4096];
} Packet;

static void *put(Packet *packet, const void *bytes, size_t length)
{
    char *place = packet->bytes + packet->header.nlmsg_len;
    if (length)
        memcpy(place, bytes, length);
    packet->header.nlmsg_len += NLMSG_ALIGN(length);
    return place;
}

static void begin(Packet *packet, uint16_t type, uint16_t flags, const void *body, size_t length)
{
    memset(packet, 0, sizeof *packet);
    packet->header = (struct nlmsghdr){NLMSG_HDRLEN, type, NLM_F_REQUEST | flags};
    put(packet, body, length);
}

static struct rtattr *add(Packet *packet, uint16_t type, const void *bytes, size_t length)
{
    struct rtattr *attribute =
        put(packet, &(struct rtattr){RTA_LENGTH(length), type}, sizeof *attribute);
    put(packet, bytes, length);
    return attribute;
}

static void add_number(Packet *packet, uint16_t type, uint32_t number)
{
    add(packet, type, &number, sizeof number);
}

// Makes the attribute hold all that was added after it.
static void close_nest(const Packet *packet, struct rtattr *nest)
{
    nest->rta_len = (uint16_t)(packet->bytes + packet->header.nlmsg_len - (char *)nest);
}

static void add_ip(Packet *packet, uint16_t type, const Address *address)
{
    size_t skipped = address_is_ipv4(address) ? IPV4_OFFSET : 0;
    add(packet, type, address->bytes + skipped, sizeof address->bytes - skipped);
}

// The answer takes the request's place.
static bool ask(int netlink, Packet *packet)
{
    if (send(netlink, packet, packet->header.nlmsg_len, 0) < 0 ||
        recv(netlink, packet, sizeof *packet, 0) < (ssize_t)NLMSG_LENGTH(sizeof(struct nlmsgerr)))
        return false;
    const struct nlmsgerr *answer = (const struct nlmsgerr *)(packet->bytes + NLMSG_HDRLEN);
    errno = packet->header.nlmsg_type == NLMSG_ERROR ? -answer->error : 0;
    return !errno;
}

int netlink_open(void)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
}

static struct ifinfomsg link_header(const Link *link)
{
    return (struct ifinfomsg){
        .ifi_index = link->index, .ifi_flags = IFF_NOARP, .ifi_change = IFF_NOARP | IFF_MULTICAST};
}

static void describe_link(Packet *packet, const Link *link)
{
    static const uint8_t hardware_address[] = {0x02, 0, 0, 0, 0, 1};
    add(packet, IFLA_IFNAME, link->name, strlen(link->name) + 1);
    add(packet, IFLA_ADDRESS, hardware_address, sizeof hardware_address);
    add_number(packet, IFLA_MTU, LARGEST_MTU);
    // The default is a queue for each processor, and removing them again waits for all of those.
    add_number(packet, IFLA_NUM_TX_QUEUES, 1);
    add_number(packet, IFLA_NUM_RX_QUEUES, 1);
}

bool netlink_add_pair(int netlink, const Link *near, const Link *far)
{
    Packet packet;
    struct ifinfomsg header = link_header(near);
    begin(&packet, RTM_NEWLINK, CREATE, &header, sizeof header);
    describe_link(&packet, near);
    struct rtattr *info = add(&packet, IFLA_LINKINFO, NULL, 0);
    add(&packet, IFLA_INFO_KIND, "veth", sizeof "veth");
    struct rtattr *data = add(&packet, IFLA_INFO_DATA, NULL, 0);
    header = link_header(far);
    struct rtattr *peer = add(&packet, VETH_INFO_PEER, &header, sizeof header);
    describe_link(&packet, far);
    add_number(&packet, IFLA_NET_NS_PID, (uint32_t)getpid());
    close_nest(&packet, peer);
    close_nest(&packet, data);
    close_nest(&packet, info);
    return ask(netlink, &packet);
}

bool netlink_raise(int netlink, int link)
{
    Packet packet;
    struct ifinfomsg header = {.ifi_index = link, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    begin(&packet, RTM_NEWLINK, NLM_F_ACK, &header, sizeof header);
    return ask(netlink, &packet);
}

bool netlink_is_running(int netlink, int link)
{
    Packet packet;
    struct ifinfomsg header = {.ifi_index = link};
    begin(&packet, RTM_GETLINK, 0, &header, sizeof header);
    if (!ask(netlink, &packet))
        return false;
    memcpy(&header, packet.bytes + NLMSG_HDRLEN, sizeof header);
    errno = ENETDOWN;
    return header.ifi_flags & IFF_RUNNING;
}

bool netlink_add_address(int netlink, int link, const Address *address)
{
    Packet packet;
    bool is_ipv4 = address_is_ipv4(address);
    struct ifaddrmsg header = {.ifa_family = is_ipv4 ? AF_INET : AF_INET6,
                               .ifa_prefixlen = ADDRESS_BITS - (is_ipv4 ? IPV4_PREFIX_BITS : 0),
                               .ifa_flags = is_ipv4 ? 0 : IFA_F_NODAD,
                               .ifa_index = (uint32_t)link};
    begin(&packet, RTM_NEWADDR, CREATE, &header, sizeof header);
    add_ip(&packet, IFA_LOCAL, address);
    return ask(netlink, &packet);
}

bool netlink_add_route(int netlink, const Route *route)
{
    Packet packet;
    bool is_ipv4 = address_is_ipv4(&route->to.base);
    struct rtmsg header = {
        .rtm_family = is_ipv4 ? AF_INET : AF_INET6,
        .rtm_dst_len = (uint8_t)(route->to.bits - (is_ipv4 ? IPV4_PREFIX_BITS : 0)),
        .rtm_table = route->in_local_table ? RT_TABLE_LOCAL : RT_TABLE_MAIN,
        .rtm_protocol = RTPROT_STATIC,
        .rtm_scope = route->is_local ? RT_SCOPE_HOST
                     : route->via    ? RT_SCOPE_UNIVERSE
                                     : RT_SCOPE_LINK,
        .rtm_type = route->is_local ? RTN_LOCAL : RTN_UNICAST,
    };
    begin(&packet, RTM_NEWROUTE, CREATE | NLM_F_REPLACE, &header, sizeof header);
    add_ip(&packet, RTA_DST, &route->to.base);
    add_number(&packet, RTA_OIF, (uint32_t)route->link);
    if (route->via)
        add_ip(&packet, RTA_GATEWAY, route->via);
    if (route->hop_limit) {
        struct rtattr *metrics = add(&packet, RTA_METRICS, NULL, 0);
        add_number(&packet, RTAX_HOPLIMIT, route->hop_limit);
        close_nest(&packet, metrics);
    }
    return ask(netlink, &packet);
}
