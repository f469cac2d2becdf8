#include "gate/names.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "gate/leak.h"
#include "gate/report.h"
#include "jail/network.h"
#include "net/dns.h"

#define STAND_INS_IN_REVERSE ".18.198.in-addr.arpa" // programs ask who their peer is
enum {
    FIRST_STAND_IN = 16,
    MOST_NAMES = 16384,
    LARGEST_QUERY = 1024,
    DNS_TYPE_AAAA = 28,
};

static Strings names;

Host names_host_at(const Endpoint *endpoint)
{
    const uint8_t *bytes = endpoint->address.bytes + IPV4_OFFSET;
    size_t index = (size_t)((bytes[1] & 1) << 16 | bytes[2] << 8 | bytes[3]) - FIRST_STAND_IN;
    if (!range_holds(&stand_in_addresses, &endpoint->address) || index >= names.count)
        return host_at(endpoint);
    Host host = {.port = endpoint->port};
    snprintf(host.name, sizeof host.name, "%s", names.items[index]);
    return host;
}

static bool stand_in_for(const Host *host, Address *address)
{
    size_t index = 0;
    while (index < names.count && strcmp(names.items[index], host->name) != 0)
        index++;
    if (index == MOST_NAMES)
        return false;
    if (index == names.count)
        strings_add(&names, host->name);
    *address = stand_in_addresses.base;
    address->bytes[IPV4_OFFSET + 2] = (uint8_t)((index + FIRST_STAND_IN) >> 8);
    address->bytes[IPV4_OFFSET + 3] = (uint8_t)(index + FIRST_STAND_IN);
    return true;
}

// A resolver asks for both kinds of address at once, which is one attempt.
static bool is_twin(const DnsQuery *query)
{
    static DnsQuery last;
    bool is_same = last.type && last.type != query->type && strcmp(last.name, query->name) == 0;
    last = is_same ? (DnsQuery){0} : *query;
    return is_same;
}

static void report_leak(const Finding *finding)
{
    const char *kind = finding->kind == FINDING_CANARY ? "canary" : "secret";
    AUTO_FREE char *reason = format("it looks up a name that holds a %s", kind);
    REPORT(EVENT_LEAK, TEXT("kind", kind), TEXT("detail", finding->detail), TEXT("where", "name"),
           TEXT("action", "block"));
    report_denial(&(Denial){"leak", .reason = reason});
}

// To ask about a host or to learn it, its port has to be known. So the name gets an address, and
// the connection is judged.
static bool lets_unlisted_pass(const DnsQuery *query, bool is_a_host)
{
    const Network *network = gate.network;
    Finding finding;
    bool leaks = leak_find_in_name(query->spelling, &finding);
    bool could_be_allowed = is_a_host && !leaks && !ends_with(query->name, ".arpa");
    bool passes = could_be_allowed && (network->ask || gate.policy.oversight.learn);
    if (is_twin(query) || ends_with(query->name, STAND_INS_IN_REVERSE) || (passes && network->ask))
        return passes;
    Host host = {0};
    memcpy(host.name, query->name, sizeof host.name);
    AUTO_FREE char *remedy = could_be_allowed ? format("--allow %s", query->name) : NULL;
    bool wants_address = query->type == DNS_TYPE_A || query->type == DNS_TYPE_AAAA;
    if (leaks)
        report_leak(&finding);
    else
        report_denial(&(Denial){"name", &host, "it is not on the allow-list", remedy,
                                .is_quiet = passes || !wants_address});
    return passes;
}

static void answer(Bytes packet, Buffer *reply)
{
    DnsQuery query;
    Host host;
    Error error;
    if (!dns_parse_query(packet, &query, &error)) {
        report_denial(&(Denial){"malformed", .reason = error.text});
        dns_write_format_error(packet, reply);
        return;
    }
    bool is_a_host = host_parse(query.name, &host, &error) && !host.is_address;
    Address address = loopbacks[0];
    DnsCode code = DNS_NO_ERROR;
    bool is_listed = is_a_host && (host_is_local(&host) || network_allows(gate.network, &host));
    if (!is_listed && !lets_unlisted_pass(&query, is_a_host)) {
        code = DNS_NO_SUCH_NAME;
    } else if (!host_is_local(&host) && !stand_in_for(&host, &address)) {
        report_denial(&(Denial){"limit", &host, "the run has asked for too many different names"});
        code = DNS_REFUSED;
    }
    bool has_address = code == DNS_NO_ERROR && query.type == DNS_TYPE_A;
    dns_write_answer(packet, &query, code, has_address ? address.bytes + IPV4_OFFSET : NULL, reply);
}

bool names_answer(int socket)
{
    char packet[LARGEST_QUERY];
    SocketAddress client;
    socklen_t client_length = sizeof client;
    ssize_t length = recvfrom(socket, packet, sizeof packet, 0, &client.any, &client_length);
    if (length < 0)
        return false;
    AUTO_BUFFER Buffer reply = buffer_with_maximum(2 * sizeof packet);
    answer((Bytes){packet, (size_t)length}, &reply);
    if (reply.length)
        sendto(socket, reply.data, reply.length, 0, &client.any, client_length);
    return true;
}
