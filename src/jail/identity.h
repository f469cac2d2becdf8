// Who the workload is, inside and on the host. It is never root in either place.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    // The caller is a root with other ids to hand out. Set-up then runs with root's powers and
    // enters the user namespace last; an ordinary caller's set-up runs inside it from the start.
    bool from_root;
    uid_t uid; // as the workload sees them
    gid_t gid;
    uid_t host_uid;
    gid_t host_gid;
    char *home;
    uint64_t capabilities; // a bit for each that it keeps
} Identity;

// Whether the caller is a root with other ids to hand out.
bool identity_is_root(void);
// How many ids from 0 upward the caller's own namespace has.
uint64_t identity_ids_available(void);
void identity_choose(Identity *identity);
char *identity_user_name(void);
// Makes a file that set-up created the workload's own. The name "" means `folder` itself.
bool identity_give(const Identity *identity, int folder, const char *name);

// An ordinary caller's first step in its new user namespace.
bool identity_map_self(const Identity *identity, Error *error);
// Root's user namespace for the workload, and the step into it.
int identity_make_namespace(const Identity *identity, Error *error);
bool identity_enter_namespace(const Identity *identity, int user_namespace, Error *error);
// For an ID-mapped mount on which this owner's files are the workload's. -1 with errno.
int identity_make_idmap(const Identity *identity, uid_t owner, gid_t group);
// Leaves only the `kept` capabilities to be had after the next exec.
bool identity_drop_privileges(uint64_t kept, Error *error);
