// A company's HTTP proxy, and the hosts that go around it.
#pragma once

#include "net/host.h"

typedef struct {
    Host host;
    char *credentials; // "USER:PASSWORD", decoded; or NULL
} Proxy;

// [http://][USER[:PASSWORD]@]HOST[:PORT][/]. The error never quotes the credentials.
bool proxy_parse(const char *url, Proxy *proxy, Error *error);
// `no_proxy` is the variable's value: names with all below them, addresses, ranges, or "*".
bool proxy_is_bypassed(const char *no_proxy, const Host *host);
