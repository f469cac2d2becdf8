// The part of a policy that the gate holds: what may be reached, looked at and simulated.
#pragma once

#include "config/field.h"
#include "net/host.h"
#include "policy/rule.h"

#define NO_PROXY_WANTED "none"
enum {
    MOST_PORTS = 64
};

// The first two members of every group that applies to some hosts.
#define FOR_HOSTS                                                                                  \
    char *host;                                                                                    \
    HostPattern hosts

typedef struct {
    FOR_HOSTS;
    int64_t requests;
    int64_t bytes;
    int64_t sent;
    int64_t received;
} Budget;

#define LEAK_ACTIONS "block|flag"
typedef enum {
    LEAK_UNSET,
    LEAK_BLOCK,
    LEAK_FLAG,
} LeakAction;

typedef struct {
    FOR_HOSTS;
    Strings find;
    int action;     // a LeakAction
    unsigned kinds; // of `find`, a bit for each FindingKind
} LeakRule;

typedef struct {
    FOR_HOSTS;
    int64_t delay;
    int64_t jitter;
    int64_t bandwidth; // bytes a second, each way
    int64_t reset;     // these two are chances, in thousandths
    int64_t error;
    int64_t status;
} Fault;

typedef struct {
    char *path;
    char *method;
    int64_t status;
    Strings headers; // "NAME: VALUE"
    char *text;
    char *file;
} MockRoute;

typedef struct {
    FOR_HOSTS;
    LIST(MockRoute) routes;
} Mock;

typedef struct {
    Host host;
    Endpoint endpoint; // a port of 0 keeps the connection's
} Pin;

typedef struct {
    char *name;
    HostPattern hosts;
} SecretGrant;

typedef struct {
    uint16_t outside;
    uint16_t inside;
} PublishedPort;

typedef LIST(HostPattern) HostPatterns;

typedef struct {
    // as written
    Strings allow;
    Strings preset;
    Strings resolve;
    Strings host_port;
    Strings publish;
    char *proxy;
    Strings ca;
    Strings inspect;
    Strings rule;
    LIST(Budget) budget;
    Strings secret;
    Strings secret_header;
    LIST(LeakRule) leak;
    Strings canary;
    LIST(Mock) mock;
    LIST(Fault) fault;
    int64_t seed;
    bool record_net;
    bool ask;
    bool wants_gate; // a gate is wanted, to see what would be denied
    int64_t ask_timeout;
    char *ask_hook;
    int64_t record_net_limit;
    char *replay;
    Strings replay_key;

    // learnt from the record that `replay` names
    struct {
        Strings denied_hosts;
        bool is_truncated;
    } replayed;

    // parsed from the above, by network_compile
    HostPatterns allowed; // each with a port
    HostPatterns inspected;
    LIST(Pin) pins;
    LIST(Rule) rules;
    LIST(SecretGrant) grants;
    LIST(PublishedPort) published;
} Network;

// network_fields.c: what the policy's table needs.
extern const Group budget_group, leak_group, fault_group, mock_group;
FieldCheck check_allow, check_hosts, check_resolve, check_port, check_publish, check_proxy,
    check_rule, check_secret, check_header_name, check_canary;
bool pin_parse(const char *text, Pin *pin, Error *error);
bool grant_parse(const char *text, SecretGrant *grant, Error *error);
bool published_parse(const char *text, PublishedPort *ports, Error *error);

// Adds the presets, fills in defaults, compiles, and refuses settings that contradict each other.
bool network_settle(Network *network, Error *error);
// For a settled policy that another program has loaded.
bool network_compile(Network *network, Error *error);
// Frees what was compiled.
void network_free(Network *network);
