// cloche-init: PID 1 of a sandbox. It confines itself, starts the command, reaps, and ends every
// process when the command or the supervisor is gone. It trusts only the supervisor's channel.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "init/guest.h"
#include "init/rename.h"
#include "init/sockets.h"
#include "init/start.h"

// The supervisor keeps the time limit. This later one holds even while it is suspended.
#define DEADLINE_SLACK (500 * MILLISECOND)

typedef struct {
    pid_t command;
    int children; // a signalfd
    int plug;
    int64_t deadline;
} Init;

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
    start_drain(init->children);
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (pid != init->command)
            continue;
        if (!WIFSTOPPED(status))
            finish(status);
        message_send(INIT_CHANNEL_FD, MESSAGE_STOPPED, WSTOPSIG(status), NULL);
    }
}

static void set_time_left(Init *init, int64_t left)
{
    init->deadline = left ? monotonic_now() + left + DEADLINE_SLACK : 0;
}

static void obey(Init *init)
{
    Message message;
    PassedFds passed;
    if (!message_receive(INIT_CHANNEL_FD, &message, &passed))
        finish(SIGKILL);
    if (message.kind == MESSAGE_SIGNAL_ALL)
        kill(-1, message.value);
    else if (message.kind == MESSAGE_SIGNAL)
        start_signal_command(init->command, message.value);
    else if (message.kind == MESSAGE_TIME_LEFT)
        set_time_left(init, message.bytes);
    else if (message.kind == MESSAGE_RENAME)
        message_send(INIT_CHANNEL_FD, MESSAGE_RENAMED, rename_carry_out(&message.call), NULL);
    else if (message.kind == MESSAGE_SLIM_DOWN)
        release_code_pages();
    else if (message.kind == MESSAGE_EXEC)
        guest_start(&passed);
    passed_fds_close(&passed);
}

// After a pause, the word that the clock stood still is read before the clock is.
static _Noreturn void serve(Init *init)
{
    for (;;) {
        struct pollfd watched[] = {
            {INIT_CHANNEL_FD, POLLIN, 0}, {init->children, POLLIN, 0}, {init->plug, POLLIN, 0}};
        int64_t left = init->deadline - monotonic_now();
        struct timespec wait = as_timespec(left > 0 ? left : 0);
        if (ppoll(watched, COUNT(watched), init->deadline ? &wait : NULL, NULL) >= 0 &&
            init->deadline && left <= 0 && !watched[0].revents)
            finish(SIGKILL);
        if (watched[0].revents)
            obey(init);
        if (watched[1].revents)
            reap(init);
        if (watched[2].revents && !sockets_serve(init->plug))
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
    Init init = {.children = start_watching_children()};
    PassedFds terminal = {0};
    Error error = {.text = "cannot shield the sandbox's init"};
    // Not dumpable: the workload, though the same user, can neither trace it nor take its
    // descriptors.
    if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0 ||
        fcntl(INIT_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        prctl(PR_SET_NAME, "cloche-init", 0L, 0L, 0L) < 0 || init.children < 0 ||
        !orders_load(INIT_ORDERS_FD, &orders, &error) || close(INIT_ORDERS_FD) < 0 ||
        (orders.settings.publishes && fcntl(INIT_PLUG_FD, F_SETFD, FD_CLOEXEC) < 0) ||
        !start_confine(&orders, &terminal, &error)) {
        message_send_failure(INIT_CHANNEL_FD, &error);
        _exit(1);
    }
    init.plug = orders.settings.publishes ? INIT_PLUG_FD : -1;
    int cause = start_command(&orders, &init.command);
    message_send(INIT_CHANNEL_FD, MESSAGE_STARTED, cause, &terminal);
    passed_fds_close(&terminal);
    if (cause)
        finish(start_failure_status(cause));
    start_drop_pipes();
    if (chdir("/") < 0)
        finish(SIGKILL);
    set_time_left(&init, orders.settings.timeout);
    serve(&init);
}
