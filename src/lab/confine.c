// Puts the signing key out of reach before anything that a target sent is read.
#include <unistd.h>

#include "jail/helper.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"
#include "lab/lab.h"

static bool is_confined;

#ifdef __SANITIZE_ADDRESS__
// The leak check at exit needs /proc and ptrace. It still runs after --dry-run and a refusal.
__attribute__((used, visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return is_confined;
}
#endif

bool require_confinement(bool accepts_weaker, Error *error)
{
    return landlock_abi() || accepts_weaker ||
           fail(error,
                "this kernel has no Landlock, which keeps the reader of replies away from your "
                "files; add it to the kernel's lsm= list, or add --accept-weaker landlock");
}

static bool confine(const Strings *readable, bool is_worker, uid_t user, Error *error)
{
    is_confined = true;
    if (landlock_abi() && !landlock_confine(readable, &(Strings){0}, error))
        return false;
    if (!(is_worker ? helper_give_up_independence : helper_give_up_privileges)(user))
        return fail_errno(error, "cannot drop privileges");
    return filter_install(&(FilterOptions){.is_for_gate = true, .is_for_lab = true}, NULL, error);
}

bool confine_for_network(const State *state, uid_t user, Error *error)
{
    AUTO_STRINGS Strings readable =
        helper_client_paths(&(Strings){(char *[]){state->path, state->key_path}, 2});
    return confine(&readable, true, user, error);
}

bool confine_to_folder(const char *path, Error *error)
{
    return confine(&(Strings){(char *[]){(char *)path}, 1}, false, 0, error);
}
