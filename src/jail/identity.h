// Who the workload is, inside and on the host. It is root only inside an image, never on the host.
#pragma once

#include <linux/capability.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "jail/ids.h"

// Beside the workload's, where that has any: to read the renames of every user, and to give both up
// for the command.
#define INIT_CAPABILITIES (1U << CAP_SYS_PTRACE | 1U << CAP_SETPCAP)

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
    IdRange ids;           // with a count of 0 outside an image
    uid_t gate_uid;        // for root's gate, which shares no id with an image
} Identity;

// Whether the caller is a root with other ids to hand out.
bool identity_is_root(void);
// How many ids from 0 upward the caller's own namespace has.
uint64_t identity_ids_available(void);
void identity_choose(Identity *identity);
// Makes it the root of `ids`. What root's set-up gives the workload goes to this user among them.
void identity_take_range(Identity *identity, uid_t user, gid_t group);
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
