// Hosts, as a connection names one and as a policy names many. This is the one place that parses
// them. 127.0.0.1 and ::1 both read as the name "localhost".
#pragma once

#include "base/error.h"
#include "net/address.h"

#define LOCALHOST "localhost"
enum {
    LONGEST_HOST = 253,
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
};

typedef struct {
    char name[LONGEST_HOST + 1]; // lower case, with no closing dot; or the address as text
    bool is_address;
    Address address;
    uint16_t port; // 0 if none was given
} Host;

typedef enum {
    PATTERN_NAME,
    PATTERN_SUFFIX, // *.name
    PATTERN_RANGE,
    PATTERN_ANY,
} PatternKind;

typedef struct {
    PatternKind kind;
    Host host;
    AddressRange range;
} HostPattern;

typedef struct {
    char text[LONGEST_HOST + 16];
} HostText;

bool port_parse(const char *text, uint16_t *port, Error *error);
// NAME, IPV4 or [IPV6], each with an optional :PORT, or a bare IPV6.
bool host_parse(const char *text, Host *host, Error *error);
Host host_at(const Endpoint *endpoint);
// With its port, if it has one.
HostText host_text(const Host *host);
bool host_is_local(const Host *host);
// Local, or an address that is not public. It looks no name up.
bool host_is_inward(const Host *host);
// The same name, and the same port unless `claimed` has none.
bool host_agrees(const Host *host, const Host *claimed);

// The same forms, and also *, *.SUFFIX and ADDRESS/BITS.
bool pattern_parse(const char *text, HostPattern *pattern, Error *error);
// A missing port, on either side, matches any.
bool pattern_matches(const HostPattern *pattern, const Host *host);
// Whether some host could match both.
bool patterns_overlap(const HostPattern *left, const HostPattern *right);
