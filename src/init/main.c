// cloche-init: PID 1 of a sandbox. It confines itself, starts the command, reaps, and ends every
// process when the command or the supervisor is gone. It trusts only the supervisor's channel.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "init/rename.h"
#include "init/sockets.h"
#include "init/start.h"

// The supervisor keeps the time limit. This later one holds even while it is suspended.
#define DEADLINE_SLACK (500 * MILLISECOND)

typedef struct {
    pid_t command;
    int children; // a signalfd
    int listener;
    int plug;
    int64_t deadline;
} Init;

static bool watch_children(Init *init)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_SETMASK, &children, NULL);
    init->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    return init->children >= 0;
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
    Message message = {.kind = MESSAGE_EXITED,
                       .value = status,
                       .bytes = usage.ru_maxrss * 1024,
                       .user_time = duration_of(usage.ru_utime),
                       .system_time = duration_of(usage.ru_stime)};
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
        kill(getpgid(init->command) == init->command ? -init->command : init->command,
             message.value);
}

static _Noreturn void serve(Init *init)
{
    for (;;) {
        struct pollfd watched[] = {{INIT_CHANNEL_FD, POLLIN, 0},
                                   {init->children, POLLIN, 0},
                                   {init->listener, POLLIN, 0},
                                   {init->plug, POLLIN, 0}};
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
        if (watched[3].revents && !sockets_serve(init->plug))
            close_fd(&init->plug);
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
    PassedFds terminal = {0};
    Error error = {.text = "cannot shield the sandbox's init"};
    // Not dumpable: the workload, though the same user, can neither trace it nor take its
    // descriptors.
    if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0 ||
        fcntl(INIT_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        prctl(PR_SET_NAME, "cloche-init", 0L, 0L, 0L) < 0 || !watch_children(&init) ||
        !orders_load(INIT_ORDERS_FD, &orders, &error) || close(INIT_ORDERS_FD) < 0 ||
        (orders.settings.publishes && fcntl(INIT_PLUG_FD, F_SETFD, FD_CLOEXEC) < 0) ||
        !start_confine(&orders, &init.listener, &terminal, &error)) {
        message_send_failure(INIT_CHANNEL_FD, &error);
        _exit(1);
    }
    init.plug = orders.settings.publishes ? INIT_PLUG_FD : -1;
    int cause = start_command(&orders, &init.command);
    message_send(INIT_CHANNEL_FD, MESSAGE_STARTED, cause, &terminal);
    passed_fds_close(&terminal);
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
    init.deadline =
        orders.settings.timeout ? monotonic_now() + orders.settings.timeout + DEADLINE_SLACK : 0;
    serve(&init);
}
