#include "jail/helper.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void helper_start(Helper *helper, int (*body)(void *), void *argument, int flags)
{
    helper->pid = clone(body, helper->stack + sizeof helper->stack, CLONE_VM | CLONE_FILES | SIGCHLD | flags, argument);
    if (helper->pid < 0)
        helper->pid = -errno;
}

int helper_finish(Helper *helper)
{
    int status;
    if (helper->pid < 0)
        return -helper->pid;
    if (TEMP_FAILURE_RETRY(waitpid(helper->pid, &status, 0)) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}
