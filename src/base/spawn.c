#include "base/spawn.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int run_to_end(const Strings *words, int out, int err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t process;
    int status = -1;
    if (words->items[0] &&
        posix_spawn(&process, words->items[0], &actions, NULL, words->items, environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
    posix_spawn_file_actions_destroy(&actions);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
