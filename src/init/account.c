#include "init/account.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "jail/identity.h"

#define ON_SHARED_STACK __attribute__((no_sanitize("address")))

// All that are used here have numbers below 32.
ON_SHARED_STACK static bool limit_capabilities(uint32_t allowed, uint32_t inherited)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) < 0)
        return false;
    sets[0].effective = sets[0].permitted &= allowed;
    sets[0].inheritable = inherited;
    return syscall(SYS_capset, &header, sets) == 0;
}

ON_SHARED_STACK static bool change_ids(const Account *account)
{
    // So that it can open /dev/stdout and the like. A stream that is not init's stays as it is.
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)!fchown(fd, account->uid, account->gid);
    return syscall(SYS_setgroups, account->group_count, account->groups) == 0 &&
           syscall(SYS_setresgid, account->gid, account->gid, account->gid) == 0 &&
           prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L) == 0 &&
           syscall(SYS_setresuid, account->uid, account->uid, account->uid) == 0;
}

// Under no_new_privs, an exec brings back nothing that is given up here.
ON_SHARED_STACK bool account_assume(const Account *account)
{
    if (!account->is_set)
        return true;
    prctl(PR_CAPBSET_DROP, (long)CAP_SYS_PTRACE, 0L, 0L, 0L);
    prctl(PR_CAPBSET_DROP, (long)CAP_SETPCAP, 0L, 0L, 0L);
    uint32_t kept = (uint32_t)account->kept;
    if (((account->uid || account->gid || account->group_count) && !change_ids(account)) ||
        !limit_capabilities(account->uid ? kept : ~(uint32_t)INIT_CAPABILITIES, kept))
        return false;
    for (long capability = 0; kept >> capability; capability++)
        if (kept >> capability & 1 &&
            prctl(PR_CAP_AMBIENT, (long)PR_CAP_AMBIENT_RAISE, capability, 0L, 0L) < 0)
            return false;
    return true;
}

static unsigned long long status_field(const char *status, const char *label, int skipped, int base)
{
    char *at = strstr(status, label);
    unsigned long long value = 0;
    at = at ? at + strlen(label) : NULL;
    while (at && skipped-- >= 0)
        value = strtoull(at, &at, base);
    return value;
}

void account_act_for(pid_t process)
{
    enum {
        BEFORE_FILE_SYSTEM_ID = 3
    };
    if (getuid() != 0)
        return;
    int cause = errno;
    AUTO_FREE char *path = format("/proc/%d/status", process);
    AUTO_BUFFER Buffer text = buffer_with_maximum(MIB);
    if (process)
        read_file(AT_FDCWD, path, &text, &(Error){0});
    const char *status = buffer_text(&text);
    bool is_as_root = status_field(status, "\nCapEff:", 0, 16) >> CAP_DAC_OVERRIDE & 1;
    setfsgid(is_as_root ? 0 : (gid_t)status_field(status, "\nGid:", BEFORE_FILE_SYSTEM_ID, 10));
    setfsuid(is_as_root ? 0 : (uid_t)status_field(status, "\nUid:", BEFORE_FILE_SYSTEM_ID, 10));
    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L); // a change of ids resets these two
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    errno = cause;
}
