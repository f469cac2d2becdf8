#include "net/host.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    LONGEST_LABEL = 63
};

static const char digits[] = "0123456789";

static bool parse_number(const char *text, long most, long *number)
{
    size_t length = strlen(text);
    *number = length && length <= 5 && strspn(text, digits) == length ? strtol(text, NULL, 10) : -1;
    return *number >= 0 && *number <= most;
}

bool port_parse(const char *text, uint16_t *port, Error *error)
{
    long number;
    if (!parse_number(text, UINT16_MAX, &number) || !number)
        return fail(error, "'%.40s' is no port; write one number from 1 to 65535", text);
    *port = (uint16_t)number;
    return true;
}

Host host_at(const Endpoint *endpoint)
{
    const Address *address = &endpoint->address;
    if (address_equal(address, &loopbacks[0]) || address_equal(address, &loopbacks[1]))
        return (Host){.name = LOCALHOST, .port = endpoint->port};
    Host host = {.is_address = true, .address = *address, .port = endpoint->port};
    snprintf(host.name, sizeof host.name, "%s", address_text(address).text);
    return host;
}

// Resolvers read 127.1, 0x7f000001 and 2130706433 as addresses.
static bool ends_in_number(const char *name)
{
    const char *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    return starts_with(last, "0x") ? !last[2 + strspn(last + 2, "0123456789abcdef")]
                                   : !last[strspn(last, digits)];
}

static bool take_name(const char *text, char *name, Error *error)
{
    size_t length = strlen(text) - ends_with(text, ".");
    if (!length || length > LONGEST_HOST)
        return fail(error, "a host name has from 1 to %d characters", LONGEST_HOST);
    for (size_t i = 0, label = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte > 0x7f)
            return fail(error, "'%.100s' is not ASCII; write the name in its xn-- form", text);
        if (!isalnum(byte) && !strchr(".-_", byte))
            return fail(error,
                        "'%.100s' is no host name; write one host at a time, as in "
                        "example.com, *.example.com or example.com:8443",
                        text);
        if (byte == '.' ? !label || i + 1 == length : label == LONGEST_LABEL)
            return fail(error, "'%.100s' has an empty or overlong part%s", text,
                        i ? "" : "; for the names below a domain, write *.example.com");
        label = byte == '.' ? 0 : label + 1;
        name[i] = (char)tolower(byte);
    }
    name[length] = '\0';
    return !ends_in_number(name) ||
           fail(error, "'%.100s' is no address; write four decimal parts, as in 192.0.2.1", text);
}

// Cuts `text` down to its host. An IPv6 address has a port only after brackets.
static bool split_port(char **text, uint16_t *port, Error *error)
{
    char *colon = strrchr(*text, ':');
    char *bracket = **text == '[' ? strchr(*text, ']') : NULL;
    *port = 0;
    if (bracket && (!bracket[1] || bracket + 1 == colon) &&
        memchr(*text, ':', (size_t)(bracket - *text))) {
        *bracket = '\0';
        (*text)++;
        return !bracket[1] || port_parse(colon + 1, port, error);
    }
    if (!colon || colon != strchr(*text, ':'))
        return true;
    *colon = '\0';
    return port_parse(colon + 1, port, error);
}

static bool take_host(const char *text, uint16_t port, Host *host, Error *error)
{
    Endpoint endpoint = {.port = port};
    bool is_address = address_parse(text, &endpoint.address);
    *host = is_address ? host_at(&endpoint) : (Host){.port = port};
    return is_address || take_name(text, host->name, error);
}

bool host_parse(const char *text, Host *host, Error *error)
{
    AUTO_FREE char *copy = copy_text(text);
    char *name = copy;
    uint16_t port;
    return split_port(&name, &port, error) && take_host(name, port, host, error);
}

HostText host_text(const Host *host)
{
    HostText shown;
    bool brackets = host->port && strchr(host->name, ':');
    int length = snprintf(shown.text, sizeof shown.text, brackets ? "[%s]" : "%s", host->name);
    if (host->port)
        snprintf(shown.text + length, sizeof shown.text - (size_t)length, ":%u", host->port);
    return shown;
}

bool host_is_local(const Host *host)
{
    return host->is_address ? address_scope(&host->address) == SCOPE_LOOPBACK
                            : strcmp(host->name, LOCALHOST) == 0;
}

bool host_agrees(const Host *host, const Host *claimed)
{
    return strcmp(host->name, claimed->name) == 0 &&
           (!claimed->port || claimed->port == host->port);
}

static bool take_range(char *text, HostPattern *pattern, Error *error)
{
    char *slash = strchr(text, '/');
    AddressRange *range = &pattern->range;
    *slash = '\0';
    if (!address_parse(text, &range->base))
        return fail(error,
                    "'%.100s' is followed by a path; name the host alone, and limit paths "
                    "with a rule",
                    text);
    int skipped = strchr(text, ':') ? 0 : IPV4_PREFIX_BITS;
    long bits;
    if (!parse_number(slash + 1, ADDRESS_BITS - skipped, &bits))
        return fail(error, "'%.40s' is no prefix length; write 0 to %d", slash + 1,
                    ADDRESS_BITS - skipped);
    range->bits = skipped + (int)bits;
    if (range->bits == ADDRESS_BITS)
        return take_host(text, pattern->host.port, &pattern->host, error);
    for (int bit = range->bits; bit < ADDRESS_BITS; bit++)
        range->base.bytes[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);
    pattern->kind = PATTERN_RANGE;
    return true;
}

static bool refuse_url(const char *text, Error *error)
{
    const char *host = strstr(text, "://") + strlen("://");
    host = strchr(host, '@') ? strrchr(host, '@') + 1 : host;
    return fail(error, "this takes a host, not a URL; did you mean %.*s?",
                (int)strcspn(host, "/?#"), host);
}

bool pattern_parse(const char *text, HostPattern *pattern, Error *error)
{
    AUTO_FREE char *copy = copy_text(text);
    char *name = copy;
    Host *host = &pattern->host;
    *pattern = (HostPattern){0};
    if (strstr(text, "://"))
        return refuse_url(text, error);
    if (!split_port(&name, &host->port, error))
        return false;
    if (strcmp(name, "*") == 0) {
        pattern->kind = PATTERN_ANY;
        return true;
    }
    if (starts_with(name, "*.")) {
        pattern->kind = PATTERN_SUFFIX;
        return take_name(name + strlen("*."), host->name, error);
    }
    if (!(strchr(name, '/') ? take_range(name, pattern, error)
                            : take_host(name, host->port, host, error)))
        return false;
    if (host->is_address) {
        pattern->kind = PATTERN_RANGE;
        pattern->range = (AddressRange){host->address, ADDRESS_BITS};
    }
    return true;
}

static bool lies_below(const char *name, const char *suffix)
{
    size_t length = strlen(name);
    return length > strlen(suffix) && ends_with(name, suffix) &&
           name[length - strlen(suffix) - 1] == '.';
}

static bool ports_meet(uint16_t left, uint16_t right)
{
    return !left || !right || left == right;
}

bool pattern_matches(const HostPattern *pattern, const Host *host)
{
    if (!ports_meet(pattern->host.port, host->port))
        return false;
    switch (pattern->kind) {
    case PATTERN_NAME:
        return strcmp(pattern->host.name, host->name) == 0;
    case PATTERN_SUFFIX:
        return !host->is_address && lies_below(host->name, pattern->host.name);
    case PATTERN_RANGE:
        return host->is_address && range_holds(&pattern->range, &host->address);
    default:
        return true;
    }
}

static bool covers_part_of(const HostPattern *outer, const HostPattern *inner)
{
    if (outer->kind == PATTERN_RANGE && inner->kind == PATTERN_RANGE)
        return range_holds(&outer->range, &inner->range.base);
    if (outer->kind == PATTERN_SUFFIX && inner->kind == PATTERN_SUFFIX &&
        strcmp(outer->host.name, inner->host.name) == 0)
        return true;
    return (outer->kind != PATTERN_NAME || inner->kind == PATTERN_NAME) &&
           pattern_matches(outer, &inner->host);
}

bool patterns_overlap(const HostPattern *left, const HostPattern *right)
{
    return ports_meet(left->host.port, right->host.port) &&
           (covers_part_of(left, right) || covers_part_of(right, left));
}

bool host_is_inward(const Host *host)
{
    return host_is_local(host) ||
           (host->is_address && address_scope(&host->address) != SCOPE_PUBLIC);
}
