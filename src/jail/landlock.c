#include "jail/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Distributions' headers lag behind their kernels, so the interface is spelled out here.
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_FOLDER = 1 << 3,
    MAKE_DEVICES = 1 << 6 | 1 << 11,
    ALL_OF_ABI_1 = (1 << 13) - 1,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,
    CONNECT_TO_SOCKET = 1 << 16,
    OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | CONNECT_TO_SOCKET,

    SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 3,
    ASK_VERSION = 1,
    RULE_PATH_BENEATH = 1,
};

typedef struct {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
} Ruleset;

typedef struct __attribute__((packed)) {
    uint64_t access;
    int32_t fd;
} PathRule;

int landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
    return abi < 0 ? 0 : (int)abi;
}

static bool allow(int ruleset, uint64_t handled, const Strings *paths, uint64_t access,
                  Error *error)
{
    EACH (path, paths) {
        AUTO_CLOSE int fd = open(*path, O_PATH | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) < 0)
            continue;
        PathRule rule = {S_ISDIR(status.st_mode) ? access : access & OF_A_FILE, fd};
        rule.access = (rule.access | (S_ISSOCK(status.st_mode) ? CONNECT_TO_SOCKET : 0)) & handled;
        if (syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0) < 0)
            return fail_errno(error, "cannot add %s to the Landlock rules", *path);
    }
    return true;
}

bool landlock_confine(const Strings *readable, const Strings *writable, Error *error)
{
    return landlock_confine_reaching(readable, writable, &(Strings){0}, error);
}

bool landlock_confine_reaching(const Strings *readable, const Strings *writable,
                               const Strings *reachable, Error *error)
{
    int abi = landlock_abi();
    Ruleset handled = {
        .files = ALL_OF_ABI_1 | (abi >= 2 ? REFER : 0) | (abi >= 3 ? TRUNCATE : 0) |
                 (abi >= LANDLOCK_SOCKET_ABI ? CONNECT_TO_SOCKET : 0),
        .scopes = abi >= 6 ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0,
    };
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return fail_errno(error, "cannot create Landlock rules");
    // Sockets made inside the domain need no rule, so a writable folder grants no connecting.
    uint64_t writing = handled.files & ~(uint64_t)(MAKE_DEVICES | CONNECT_TO_SOCKET);
    if (!allow(ruleset, handled.files, readable, EXECUTE | READ_FILE | READ_FOLDER, error) ||
        !allow(ruleset, handled.files, writable, writing, error) ||
        !allow(ruleset, handled.files, reachable, READ_FOLDER | CONNECT_TO_SOCKET, error))
        return false;
    return (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
            syscall(SYS_landlock_restrict_self, ruleset, 0) == 0) ||
           fail_errno(error, "cannot apply Landlock");
}
