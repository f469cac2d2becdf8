// cloche-init: PID 1 of a sandbox. It confines itself, starts the command, reaps, and ends every
// process when the command or the supervisor is gone. It trusts only the supervisor's channel.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "init/rename.h"
#include "jail/handover.h"
#include "jail/landlock.h"

// The supervisor keeps the time limit. This later one holds even while it is suspended.
#define DEADLINE_SLACK (500 * MILLISECOND)

typedef struct {
    pid_t command;
    int children; // a signalfd
    int listener;
    int64_t deadline;
} Init;

// The kernel counts processes for each user namespace, so this is the sandbox's own limit.
static bool set_limits(const Settings *settings)
{
    struct rlimit processes;
    if (getrlimit(RLIMIT_NPROC, &processes) < 0)
        return false;
    if (settings->most_processes && (rlim_t)settings->most_processes < processes.rlim_max)
        processes.rlim_cur = processes.rlim_max = (rlim_t)settings->most_processes;
    // At exactly 1, the kernel also skips the host's crash handler, which runs outside.
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    return setrlimit(RLIMIT_NPROC, &processes) == 0;
}

static bool confine(Init *init, const Orders *orders, Error *error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_SETMASK, &children, NULL);
    init->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    if (init->children < 0 || !set_limits(&orders->settings) || setsid() < 0 ||
        (orders->settings.on_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0))
        return fail_errno(error, "cannot prepare the sandbox's init");
    return (!orders->settings.landlock || landlock_confine(&orders->readable, &orders->writable, error)) &&
           filter_install(&orders->settings.filter, &init->listener, error);
}

static int spawn(Init *init, char **arguments, bool on_terminal)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    // With init as its session's leader, the command's group is no orphan, so Ctrl-Z stops it.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (on_terminal)
        posix_spawn_file_actions_addtcsetpgrp_np(&actions, STDIN_FILENO);
    int cause = posix_spawnp(&init->command, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

// Returns 0 or an errno. A script with no "#!" line goes to the shell, as with execvp.
static int start_command(Init *init, Orders *orders)
{
    strings_take(&orders->environment, NULL);
    strings_take(&orders->command, NULL);
    environ = orders->environment.items;
    int cause = spawn(init, orders->command.items, orders->settings.on_terminal);
    if (cause != ENOEXEC)
        return cause;
    AUTO_STRINGS Strings through_shell = strings_split("/bin/sh|-c|exec \"$@\"|sh", "|");
    EACH (word, &orders->command)
        strings_take(&through_shell, *word ? copy_text(*word) : NULL);
    return spawn(init, through_shell.items, orders->settings.on_terminal);
}

static int64_t duration_of(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * 1000;
}

static _Noreturn void finish(int status)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
        continue;
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    Message message = {.kind = MESSAGE_EXITED, .value = status, .bytes = usage.ru_maxrss * 1024,
                       .user_time = duration_of(usage.ru_utime), .system_time = duration_of(usage.ru_stime)};
    channel_send(INIT_CHANNEL_FD, &message, sizeof message, NULL);
    _exit(0);
}

static void reap(const Init *init)
{
    struct signalfd_siginfo ignored;
    while (read(init->children, &ignored, sizeof ignored) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (pid != init->command)
            continue;
        if (!WIFSTOPPED(status))
            finish(status);
        message_send(INIT_CHANNEL_FD, MESSAGE_STOPPED, WSTOPSIG(status), NULL);
    }
}

static void obey(const Init *init)
{
    Message message;
    if (!message_receive(INIT_CHANNEL_FD, &message, NULL))
        finish(SIGKILL);
    if (message.kind == MESSAGE_SIGNAL_ALL)
        kill(-1, message.value);
    else if (message.kind == MESSAGE_SIGNAL)
        kill(getpgid(init->command) == init->command ? -init->command : init->command, message.value);
}

static _Noreturn void serve(const Init *init)
{
    for (;;) {
        struct pollfd watched[] = {{INIT_CHANNEL_FD, POLLIN, 0}, {init->children, POLLIN, 0}, {init->listener, POLLIN, 0}};
        int64_t left = init->deadline - monotonic_now();
        if (init->deadline && left <= 0)
            finish(SIGKILL);
        struct timespec wait = as_timespec(left);
        ppoll(watched, COUNT(watched), init->deadline ? &wait : NULL, NULL);
        if (watched[0].revents)
            obey(init);
        if (watched[1].revents)
            reap(init);
        if (watched[2].revents & POLLIN)
            rename_serve(init->listener);
    }
}

int main(void)
{
    if (getpid() != 1) {
        fputs("cloche-init is started by cloche, and does nothing alone\n", stderr);
        return 2;
    }
    static Orders orders;
    Init init = {.listener = -1};
    Error error = {.text = "cannot shield the sandbox's init"};
    // Not dumpable: the workload, though the same user, can neither trace it nor take its descriptors.
    if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0 || fcntl(INIT_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        !orders_load(INIT_ORDERS_FD, &orders, &error) || close(INIT_ORDERS_FD) < 0 || !confine(&init, &orders, &error)) {
        message_send_failure(INIT_CHANNEL_FD, &error);
        _exit(1);
    }
    prctl(PR_SET_NAME, "cloche-init", 0L, 0L, 0L);
    int cause = start_command(&init, &orders);
    message_send(INIT_CHANNEL_FD, MESSAGE_STARTED, cause, NULL);
    if (cause)
        finish(W_EXITCODE(cause == ENOENT || cause == ENOTDIR ? 127 : 126, 0));
    // A pipe held here would hide the workload's end of it from the other side. A terminal stays
    // open, since its last close would hang it up.
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (!isatty(fd))
            close(fd);
    if (chdir("/") < 0)
        finish(SIGKILL);
    if (init.listener >= 0)
        rename_listen(init.listener);
    init.deadline = orders.settings.timeout ? monotonic_now() + orders.settings.timeout + DEADLINE_SLACK : 0;
    serve(&init);
}
