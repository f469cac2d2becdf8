// Whom a piece of work is for.
#pragma once

#include <poll.h>

#include "steward/refusal.h"
#include "team/project.h"

#define ROLES "admin|operator|evaluator|auditor|custodian"
enum {
    ROLE_ADMIN = 1 << 0,
    ROLE_OPERATOR = 1 << 1,
    ROLE_EVALUATOR = 1 << 2,
    ROLE_AUDITOR = 1 << 3,
    ROLE_CUSTODIAN = 1 << 4,
    LONGEST_NAME = 64,
    MOST_POLLED = 4,
};

typedef struct {
    Project *project;
    RunId token; // empty for the host's owner
    char name[LONGEST_NAME + 1];
    unsigned roles;
    int line; // a socket that hangs up when the asker has gone, or -1
} Asker;

#define ASKER_ON_HOST                                                                              \
    {                                                                                              \
        .line = -1                                                                                 \
    }

// Of an array of names. One that is no role counts as none.
unsigned roles_of(const json_t *names);
json_t *roles_describe(unsigned roles);

// Waits until one of up to MOST_POLLED descriptors is ready. It fails with STATUS_TIMED_OUT at the
// deadline, which is monotonic and 0 for none, and with STATUS_TOO_SLOW if the asker has gone.
bool asker_wait(const Asker *asker, struct pollfd *polled, size_t count, int64_t deadline,
                Error *error);
// Only lets time pass.
bool asker_rest(const Asker *asker, int64_t duration, Error *error);
