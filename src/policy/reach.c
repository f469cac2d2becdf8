#include "policy/reach.h"

#include <stdlib.h>

bool network_needs_gate(const Network *network)
{
    return network->allowed.count || network->published.count || network->ask ||
           network->wants_gate;
}

static bool covers(const HostPattern *pattern, const Host *host)
{
    return !host || pattern_matches(pattern, host);
}

// With no host, the closest look that any gets.
Look network_look(const Network *network, const Host *host)
{
    bool always = network->replay || (host ? network_mocks(network, host) : network->mock.count);
    EACH (pattern, &network->inspected)
        always |= covers(pattern, host);
    EACH (rule, &network->rules)
        always |= covers(&rule->hosts, host);
    EACH (leak, &network->leak)
        always |= covers(&leak->hosts, host);
    EACH (budget, &network->budget)
        always |= budget->requests && covers(&budget->hosts, host);
    EACH (fault, &network->fault)
        always |= fault->error && covers(&fault->hosts, host);
    bool if_http = network->record_net;
    EACH (grant, &network->grants)
        if_http |= covers(&grant->hosts, host);
    return always ? LOOK_ALWAYS : if_http ? LOOK_IF_HTTP : LOOK_NEVER;
}

bool network_ends_tls(const Network *network)
{
    return (network->allowed.count || network->ask) && network_look(network, NULL) != LOOK_NEVER;
}

static void add_local_door(Doors *doors, const Address *address, uint16_t port)
{
    EACH (known, &doors->local)
        if (known->port == port && address_equal(&known->address, address))
            return;
    *APPEND(&doors->local) = (Endpoint){*address, port};
}

static void add_door(Doors *doors, const HostPattern *pattern)
{
    if (pattern->kind == PATTERN_RANGE)
        *APPEND(&doors->ranges) = pattern->range;
    EACH (known, &doors->ports)
        if (*known == pattern->host.port)
            return;
    *APPEND(&doors->ports) = pattern->host.port;
}

Doors network_doors(const Network *network)
{
    Doors doors = {.takes_any_address = network->ask};
    EACH (pattern, &network->allowed) {
        const Host *host = &pattern->host;
        if (pattern->kind == PATTERN_SUFFIX || !host_is_local(host))
            add_door(&doors, pattern);
        else if (host->is_address)
            add_local_door(&doors, &host->address, host->port);
        else
            for (size_t i = 0; i < COUNT(loopbacks); i++)
                add_local_door(&doors, &loopbacks[i], host->port);
    }
    return doors;
}

void doors_free(Doors *doors)
{
    free(doors->ports.items);
    free(doors->ranges.items);
    free(doors->local.items);
}

// "*" is every name, but neither an address nor this machine.
static bool names(const HostPattern *pattern, const Host *host)
{
    if (!pattern_matches(pattern, host))
        return false;
    if (pattern->kind == PATTERN_RANGE)
        return range_names(&pattern->range, &host->address);
    return pattern->kind != PATTERN_ANY || !(host->is_address || host_is_local(host));
}

bool network_allows(const Network *network, const Host *host)
{
    EACH (pattern, &network->allowed)
        if (names(pattern, host))
            return true;
    return false;
}

bool network_may_dial(const Network *network, const Endpoint *endpoint)
{
    Host host = host_at(endpoint);
    return address_scope(&endpoint->address) == SCOPE_PUBLIC ||
           (network_allows(network, &host) && !network_mocks(network, &host));
}

bool mock_serves(const Mock *mock, const Host *host)
{
    return names(&mock->hosts, host);
}

bool network_mocks(const Network *network, const Host *host)
{
    EACH (mock, &network->mock)
        if (mock_serves(mock, host))
            return true;
    return false;
}

unsigned network_leak_kinds(const Network *network, const Host *host, LeakAction action)
{
    unsigned kinds = 0;
    EACH (leak, &network->leak)
        if (leak->action == (int)action && pattern_matches(&leak->hosts, host))
            kinds |= leak->kinds;
    return kinds;
}

char *secret_placeholder(const char *name)
{
    return format("cloche-secret-%s-placeholder", name);
}
