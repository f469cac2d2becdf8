// Internet addresses, and which of them lead inward. IPv4 is held in its IPv6-mapped form, so an
// address has one spelling.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ADDRESS_BITS = 128,
    IPV4_OFFSET = 12,
    IPV4_PREFIX_BITS = 96,
};

typedef struct {
    uint8_t bytes[16];
} Address;

typedef struct {
    Address base;
    int bits; // of ADDRESS_BITS, for IPv4 too
} AddressRange;

typedef struct {
    Address address;
    uint16_t port;
} Endpoint;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

typedef struct {
    char text[INET6_ADDRSTRLEN];
} AddressText;

typedef enum {
    SCOPE_PUBLIC,
    SCOPE_LOOPBACK,
    SCOPE_PRIVATE,
    SCOPE_LINK_LOCAL,
    SCOPE_METADATA,
    SCOPE_RESERVED,
} Scope;

#define IPV4(a, b, c, d)                                                                           \
    {                                                                                              \
        {                                                                                          \
            [10] = 0xff, 0xff, a, b, c, d                                                          \
        }                                                                                          \
    }

extern const Address loopbacks[2]; // 127.0.0.1 and ::1

// Dotted decimal with four parts, or IPv6 with no zone.
bool address_parse(const char *text, Address *address);
AddressText address_text(const Address *address);
bool address_is_ipv4(const Address *address);
bool address_equal(const Address *left, const Address *right);
// An IPv6 address that carries an IPv4 one has that one's scope.
Scope address_scope(const Address *address);
const char *scope_name(Scope scope);

bool range_holds(const AddressRange *range, const Address *address);
// Whether a policy that lists this range has chosen the address. A range that spans more than one
// scope stands for its public part, and a metadata address is named only by itself.
bool range_names(const AddressRange *range, const Address *address);

socklen_t endpoint_to_socket(const Endpoint *endpoint, SocketAddress *socket);
Endpoint endpoint_of_socket(const SocketAddress *socket);
