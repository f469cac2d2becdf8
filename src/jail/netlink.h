// The few routing requests that join two network namespaces. Each waits for the kernel's answer,
// and leaves errno set if it fails.
#pragma once

#include "net/address.h"

typedef struct {
    int index;
    const char *name;
} Link;

typedef struct {
    AddressRange to;
    int link;
    bool is_local;       // delivered here, whichever address it is
    bool in_local_table; // which is searched first
    uint32_t hop_limit;  // 0 for the usual
    const Address *via;  // a router, or NULL
} Route;

// A socket for the caller's present namespace.
int netlink_open(void);
// `near` stays in the socket's namespace, and `far` goes to the caller's present one. They share
// one hardware address and never ask for neighbours.
bool netlink_add_pair(int netlink, const Link *near, const Link *far);
bool netlink_raise(int netlink, int link);
bool netlink_is_running(int netlink, int link);
bool netlink_add_address(int netlink, int link, const Address *address);
bool netlink_add_route(int netlink, const Route *route);
