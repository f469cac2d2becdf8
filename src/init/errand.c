#include "init/errand.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/path.h"
#include "base/variables.h"
#include "init/account.h"

static const Orders *given;

char *errand_path(const char *path)
{
    const char *home = variables_get(&given->environment, "HOME");
    const char *in_home = home ? path_below("~", path) : NULL;
    return in_home ? path_absolute(home, in_home) : path_absolute(given->folder.items[0], path);
}

static bool carry_out(char **words)
{
    static const struct {
        const char *name;
        Errand *errand;
        bool needs_more;
    } errands[] = {
        {"stat", errand_stat},     {"list", errand_list, true},   {"read", errand_read},
        {"write", errand_write},   {"mkdir", errand_mkdir},       {"move", errand_move, true},
        {"remove", errand_remove}, {"watch", errand_watch, true}, {"dial", errand_dial},
    };
    for (size_t i = 0; words[1] && i < COUNT(errands); i++) {
        if (strcmp(words[0], errands[i].name) != 0 || (errands[i].needs_more && !words[2]))
            continue;
        AUTO_FREE char *path = errand_path(words[1]);
        return errands[i].errand(path, words + 2) && fflush(stdout) == 0;
    }
    errno = ENOSYS;
    return false;
}

int errand_start(Orders *orders, pid_t *process)
{
    given = orders;
    strings_take(&orders->command, NULL);
    *process = fork();
    if (*process)
        return *process < 0 ? errno : 0;
    sigset_t none;
    sigemptyset(&none);
    // A change of user would let the workload trace it.
    bool ok = close_range(INIT_CHANNEL_FD, ~0U, 0) == 0 &&
              account_assume(&orders->settings.account) &&
              prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0 &&
              sigprocmask(SIG_SETMASK, &none, NULL) == 0 && carry_out(orders->command.items);
    _exit(ok ? 0 : errno ? errno : EIO);
}
