#include "jail/identity.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "base/places.h"

enum {
    STAND_IN_ID = 1000,          // what root's workload sees
    UNASSIGNED_IDS = 0x70000000, // a range that systemd leaves unused
    NOBODY = 65534,
};

uint64_t identity_ids_available(void)
{
    AUTO_BUFFER Buffer map = buffer_with_maximum(64 * KIB);
    Error ignored;
    read_file(AT_FDCWD, "/proc/self/uid_map", &map, &ignored);
    uint64_t end = 0;
    for (char *at = map.data; at && *at; at += strspn(at, "\n")) {
        if (strtoull(at, &at, 10) != end)
            break;
        strtoull(at, &at, 10);
        end += strtoull(at, &at, 10);
    }
    return end;
}

static char *private_home_path(void)
{
    static const char *const taken[] = {"/usr", "/etc", "/dev", "/proc", "/bin", "/sbin", "/lib"};
    char *home = home_folder();
    bool usable = strcmp(home, "/") != 0 && strcmp(home, "/tmp") != 0 && !strpbrk(home, ":\n");
    for (size_t i = 0; i < COUNT(taken); i++)
        usable = usable && !path_below(taken[i], home);
    if (!usable)
        replace_text(&home, copy_text("/home/cloche"));
    return home;
}

// Inside, every unmapped owner shows as nobody, so the workload must not be that too.
static unsigned id_inside(unsigned id)
{
    return id == 0 || id == NOBODY ? STAND_IN_ID : id;
}

// Under `unshare -r`, root is an ordinary user by another name, with no second id.
bool identity_is_root(void)
{
    struct stat kernel_file;
    return geteuid() == 0 && (stat("/proc/sys", &kernel_file) < 0 || kernel_file.st_uid == 0 ||
                              identity_ids_available() > NOBODY);
}

void identity_choose(Identity *identity)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    *identity = (Identity){false, id_inside(uid), id_inside(gid), uid, gid, private_home_path()};
    identity->from_root = identity_is_root();
    // An id of its own keeps one run from using up another's per-user kernel limits.
    uid_t own = UNASSIGNED_IDS + (uid_t)getpid();
    if (identity->from_root)
        identity->host_uid = identity->host_gid = identity->gate_uid =
            identity_ids_available() > own ? own : NOBODY;
}

void identity_take_range(Identity *identity, uid_t user, gid_t group)
{
    const IdRange *ids = &identity->ids;
    identity->uid = identity->gid = 0;
    if (!identity->from_root)
        return;
    identity->host_uid = user ? ids->first_uid + user - 1 : ids->root_uid;
    identity->host_gid = group ? ids->first_gid + group - 1 : ids->root_gid;
}

char *identity_user_name(void)
{
    char *name = geteuid() ? user_name() : NULL;
    return name ? name : copy_text("cloche");
}

bool identity_give(const Identity *identity, int folder, const char *name)
{
    return !identity->from_root || fchownat(folder, name, identity->host_uid, identity->host_gid,
                                            AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0;
}

static bool write_maps(int process, const char *users, const char *groups)
{
    return write_setting(process, "uid_map", users) && write_setting(process, "gid_map", groups);
}

static char *single_map(unsigned inside, unsigned outside)
{
    return format("%u %u 1\n", inside, outside);
}

bool identity_map_self(const Identity *identity, Error *error)
{
    AUTO_CLOSE int self = open("/proc/self", O_PATH | O_CLOEXEC);
    AUTO_FREE char *users = single_map(identity->uid, identity->host_uid);
    AUTO_FREE char *groups = single_map(identity->gid, identity->host_gid);
    return (write_setting(self, "setgroups", "deny") && write_maps(self, users, groups)) ||
           fail_errno(error, "cannot map the user into a user namespace");
}

__attribute__((no_sanitize("address"))) static int open_own_process(void *process)
{
    *(int *)process = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self", O_PATH | O_CLOEXEC);
    return 0;
}

static int make_namespace(const char *users, const char *groups)
{
    _Alignas(16) static char stack[16 * KIB];
    AUTO_CLOSE int process = -1;
    pid_t helper = clone(open_own_process, stack + sizeof stack,
                         CLONE_NEWUSER | CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, &process);
    if (helper < 0)
        return -1;
    // The helper has ended, but its namespace can be reached until it is reaped.
    int made = process >= 0 && write_maps(process, users, groups)
                   ? openat(process, "ns/user", O_RDONLY | O_CLOEXEC)
                   : -1;
    int cause = errno;
    waitpid(helper, NULL, 0);
    errno = cause;
    return made;
}

int identity_make_namespace(const Identity *identity, Error *error)
{
    const IdRange *ids = &identity->ids;
    AUTO_FREE char *users =
        ids->count ? id_range_lines(ids, false) : single_map(identity->uid, identity->host_uid);
    AUTO_FREE char *groups =
        ids->count ? id_range_lines(ids, true) : single_map(identity->gid, identity->host_gid);
    int made = make_namespace(users, groups);
    if (made < 0)
        error_set_errno(error, "cannot create a user namespace");
    return made;
}

bool identity_enter_namespace(const Identity *identity, int user_namespace, Error *error)
{
    if (setgroups(0, NULL) < 0 || setns(user_namespace, CLONE_NEWUSER) < 0 ||
        setresgid(identity->gid, identity->gid, identity->gid) < 0 ||
        setresuid(identity->uid, identity->uid, identity->uid) < 0)
        return fail_errno(error, "cannot give up root");
    return true;
}

// Other owners keep their ids: a file with an unmapped one could not even be renamed.
static char *owner_map(unsigned owner, unsigned workload)
{
    Buffer map = buffer_with_maximum(KIB);
    buffer_format(&map, "%u %u 1\n", owner, workload);
    unsigned below = owner < workload ? owner : workload;
    if (below)
        buffer_format(&map, "0 0 %u\n", below);
    if (owner + 1 < workload)
        buffer_format(&map, "%u %u %u\n", owner + 1, owner + 1, workload - owner - 1);
    return buffer_take(&map);
}

int identity_make_idmap(const Identity *identity, uid_t owner, gid_t group)
{
    AUTO_FREE char *users = owner_map(owner, identity->host_uid);
    AUTO_FREE char *groups = owner_map(group, identity->host_gid);
    return make_namespace(users, groups);
}

bool identity_drop_privileges(uint64_t kept, Error *error)
{
    unsigned long capability = 0;
    while (kept >> capability & 1 || prctl(PR_CAPBSET_DROP, capability, 0L, 0L, 0L) == 0)
        capability++;
    if (errno != EINVAL || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
        return fail_errno(error, "cannot drop capabilities");
    return true;
}
