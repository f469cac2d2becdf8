#include "gate/refusals.h"

#include <linux/sock_diag.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <string.h>

#include "gate/doors.h"
#include "gate/names.h"
#include "gate/report.h"
#include "jail/network.h"
#include "net/dns.h"

typedef struct {
    Endpoint from;
    Endpoint to;
    struct tcphdr tcp; // for UDP only the ports, which lie in the same place
} Attempt;

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} Control;

static LIST(int) sockets_seen;

static void remember(int socket)
{
    EACH (known, &sockets_seen)
        if (*known == socket)
            return;
    *APPEND(&sockets_seen) = socket;
}

int64_t refusals_unseen(void)
{
    int64_t dropped = 0;
    EACH (socket, &sockets_seen) {
        uint32_t figures[SK_MEMINFO_VARS] = {0};
        getsockopt(*socket, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){sizeof figures});
        dropped += figures[SK_MEMINFO_DROPS];
    }
    return dropped;
}

// IPv4 brings its header along, and IPv6 names the destination on the side. The kernel wrote both.
static bool receive(int socket, Attempt *attempt)
{
    uint8_t packet[128] = {0};
    SocketAddress source;
    Control control = {.space = {0}};
    struct msghdr message = {&source, sizeof source, &(struct iovec){packet, sizeof packet},
                             1,       &control,      sizeof control};
    if (recvmsg(socket, &message, 0) < 0)
        return false;
    remember(socket);
    bool is_ipv4 = source.any.sa_family == AF_INET;
    *attempt = (Attempt){endpoint_of_socket(&source), {loopbacks[0]}};
    if (is_ipv4)
        memcpy(attempt->to.address.bytes + IPV4_OFFSET, packet + offsetof(struct ip, ip_dst),
               sizeof(struct in_addr));
    else
        memcpy(&attempt->to.address, control.space + CMSG_LEN(0), sizeof(struct in6_addr));
    memcpy(&attempt->tcp, packet + (is_ipv4 ? (packet[0] & 0xf) * 4 : 0), sizeof attempt->tcp);
    attempt->from.port = ntohs(attempt->tcp.th_sport);
    attempt->to.port = ntohs(attempt->tcp.th_dport);
    return true;
}

static uint32_t sum_words(const void *bytes, size_t length)
{
    uint32_t sum = 0;
    for (const uint8_t *at = bytes; length; at += 2, length -= 2)
        sum += (uint32_t)(at[0] << 8 | at[1]);
    return sum;
}

// The prefix of a mapped address adds up to zero, so this is right for both families.
static uint16_t checksum(const Attempt *attempt, const struct tcphdr *segment)
{
    uint32_t sum = sum_words(&attempt->from.address, sizeof(Address)) +
                   sum_words(&attempt->to.address, sizeof(Address)) + IPPROTO_TCP +
                   sizeof *segment + sum_words(segment, sizeof *segment);
    while (sum >> 16)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return htons((uint16_t)~sum);
}

static void send_reset(int socket, const Attempt *attempt)
{
    struct tcphdr reset = {.th_sport = attempt->tcp.th_dport,
                           .th_dport = attempt->tcp.th_sport,
                           .th_ack = htonl(ntohl(attempt->tcp.th_seq) + 1),
                           .th_off = sizeof reset / 4,
                           .th_flags = TH_RST | TH_ACK};
    reset.th_sum = checksum(attempt, &reset);
    bool is_ipv4 = address_is_ipv4(&attempt->to.address);
    size_t info_size = is_ipv4 ? sizeof(struct in_pktinfo) : sizeof(struct in6_pktinfo);
    Control control = {.space = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(info_size), is_ipv4 ? SOL_IP : SOL_IPV6,
                                      is_ipv4 ? IP_PKTINFO : IPV6_PKTINFO};
    size_t skipped = is_ipv4 ? IPV4_OFFSET : 0;
    memcpy(control.space + CMSG_LEN(is_ipv4 ? offsetof(struct in_pktinfo, ipi_spec_dst) : 0),
           attempt->to.address.bytes + skipped, sizeof(Address) - skipped);
    SocketAddress client;
    socklen_t length = endpoint_to_socket(&(Endpoint){attempt->from.address, 0}, &client);
    sendmsg(socket,
            &(struct msghdr){&client, length, &(struct iovec){&reset, sizeof reset}, 1, &control,
                             CMSG_SPACE(info_size)},
            0);
}

void refuse_host(const Host *host)
{
    Host on_any_port = *host;
    on_any_port.port = 0;
    bool is_known = network_allows(gate.network, &on_any_port);
    AUTO_FREE char *remedy = format("--allow %s", host_text(host).text);
    report_denial(&(Denial){
        is_known ? "port" : "address", host,
        is_known ? "that port is not on the allow-list" : "it is not on the allow-list", remedy});
}

bool refusals_take_tcp(int socket)
{
    Attempt attempt;
    if (!receive(socket, &attempt))
        return false;
    bool has_listener = doors_have_port(attempt.to.port);
    if (has_listener && doors_have_address(&attempt.to.address))
        return true;
    if (has_listener) // for any other port, the kernel has sent the reset
        send_reset(socket, &attempt);
    Host host = names_host_at(&attempt.to);
    refuse_host(&host);
    return true;
}

bool refusals_take_udp(int socket)
{
    Attempt attempt;
    if (!receive(socket, &attempt))
        return false;
    Host host = names_host_at(&attempt.to);
    if (attempt.to.port != DNS_PORT || !address_equal(&attempt.to.address, &nameserver_address))
        report_denial(&(Denial){"udp", &host, "only TCP passes the gate, and this is UDP"});
    return true;
}
