#include "net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    AddressRange range;
    Scope scope;
} Block;

// clang-format off
#define V4(a, b, c, d, bits) {IPV4(a, b, c, d), IPV4_PREFIX_BITS + (bits)}
#define V6(bits, ...) {{{__VA_ARGS__}}, bits}

const Address loopbacks[2] = {IPV4(127, 0, 0, 1), {{[15] = 1}}};

// The first that holds an address decides. The ranges for documentation count as public.
static const Block blocks[] = {
    {V4(169, 254, 169, 254, 32), SCOPE_METADATA},
    {V4(169, 254, 170, 0, 24), SCOPE_METADATA},   // credentials of ECS and EKS
    {V4(100, 100, 100, 200, 32), SCOPE_METADATA}, // Alibaba
    {V4(168, 63, 129, 16, 32), SCOPE_METADATA},   // Azure's host agent
    {V4(192, 0, 0, 192, 32), SCOPE_METADATA},     // Oracle
    {V6(32, 0xfd, 0x00, 0x0e, 0xc2), SCOPE_METADATA}, // AWS
    {V6(128, 0xfd, 0x20, 0x00, 0xce, [14] = 0x02, 0x54), SCOPE_METADATA}, // Google
    {V4(127, 0, 0, 0, 8), SCOPE_LOOPBACK},
    {V4(10, 0, 0, 0, 8), SCOPE_PRIVATE},
    {V4(172, 16, 0, 0, 12), SCOPE_PRIVATE},
    {V4(192, 168, 0, 0, 16), SCOPE_PRIVATE},
    {V4(100, 64, 0, 0, 10), SCOPE_PRIVATE},
    {V4(169, 254, 0, 0, 16), SCOPE_LINK_LOCAL},
    {V4(0, 0, 0, 0, 8), SCOPE_RESERVED},
    {V4(192, 0, 0, 0, 24), SCOPE_RESERVED},
    {V4(198, 18, 0, 0, 15), SCOPE_RESERVED},
    {V4(224, 0, 0, 0, 3), SCOPE_RESERVED},
    {V4(0, 0, 0, 0, 0), SCOPE_PUBLIC},
    {V6(128, [15] = 1), SCOPE_LOOPBACK},
    {V6(7, 0xfc), SCOPE_PRIVATE},
    {V6(10, 0xfe, 0xc0), SCOPE_PRIVATE},
    {V6(10, 0xfe, 0x80), SCOPE_LINK_LOCAL},
    {V6(32, 0x20, 0x01), SCOPE_RESERVED}, // Teredo
    {V6(3, 0x20), SCOPE_PUBLIC},
    {V6(0, 0), SCOPE_RESERVED},
};

static const struct {
    AddressRange range;
    size_t offset;
} carriers[] = {
    {V6(96, 0x00, 0x64, 0xff, 0x9b), IPV4_OFFSET}, // NAT64
    {V6(16, 0x20, 0x02), 2},                       // 6to4
};
// clang-format on

static Address from_ipv4(const void *bytes)
{
    Address address = IPV4(0, 0, 0, 0);
    memcpy(address.bytes + IPV4_OFFSET, bytes, sizeof(struct in_addr));
    return address;
}

bool address_parse(const char *text, Address *address)
{
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address->bytes) == 1;
    *address = from_ipv4(&ipv4);
    return true;
}

bool address_is_ipv4(const Address *address)
{
    return memcmp(address->bytes, loopbacks[0].bytes, IPV4_OFFSET) == 0;
}

AddressText address_text(const Address *address)
{
    AddressText shown;
    bool is_ipv4 = address_is_ipv4(address);
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, address->bytes + (is_ipv4 ? IPV4_OFFSET : 0),
              shown.text, sizeof shown.text);
    return shown;
}

bool address_equal(const Address *left, const Address *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

bool range_holds(const AddressRange *range, const Address *address)
{
    size_t whole = (size_t)range->bits / 8;
    int rest = range->bits % 8;
    return memcmp(range->base.bytes, address->bytes, whole) == 0 &&
           (!rest || (range->base.bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0);
}

static const Block *block_of(const Address *address)
{
    Address plain = *address;
    for (size_t i = 0; i < COUNT(carriers); i++)
        if (range_holds(&carriers[i].range, address))
            plain = from_ipv4(address->bytes + carriers[i].offset);
    const Block *block = blocks;
    while (!range_holds(&block->range, &plain))
        block++;
    return block;
}

Scope address_scope(const Address *address)
{
    return block_of(address)->scope;
}

const char *scope_name(Scope scope)
{
    static const char *const names[] = {"public",     "loopback", "private",
                                        "link-local", "metadata", "reserved"};
    return names[scope];
}

bool range_names(const AddressRange *range, const Address *address)
{
    if (!range_holds(range, address) || address_is_ipv4(&range->base) != address_is_ipv4(address))
        return false;
    const Block *block = block_of(address);
    return block->scope == SCOPE_PUBLIC || range->bits == ADDRESS_BITS ||
           (block->scope != SCOPE_METADATA && block->range.bits &&
            range_holds(&block->range, &range->base) && range->bits >= block->range.bits);
}

socklen_t endpoint_to_socket(const Endpoint *endpoint, SocketAddress *socket)
{
    memset(socket, 0, sizeof *socket);
    if (address_is_ipv4(&endpoint->address)) {
        socket->v4.sin_family = AF_INET;
        socket->v4.sin_port = htons(endpoint->port);
        memcpy(&socket->v4.sin_addr, endpoint->address.bytes + IPV4_OFFSET, sizeof(struct in_addr));
        return sizeof socket->v4;
    }
    socket->v6.sin6_family = AF_INET6;
    socket->v6.sin6_port = htons(endpoint->port);
    memcpy(&socket->v6.sin6_addr, endpoint->address.bytes, sizeof(struct in6_addr));
    return sizeof socket->v6;
}

Endpoint endpoint_of_socket(const SocketAddress *socket)
{
    if (socket->any.sa_family == AF_INET)
        return (Endpoint){from_ipv4(&socket->v4.sin_addr), ntohs(socket->v4.sin_port)};
    Endpoint endpoint = {.port = ntohs(socket->v6.sin6_port)};
    memcpy(endpoint.address.bytes, &socket->v6.sin6_addr, sizeof(struct in6_addr));
    return endpoint;
}
