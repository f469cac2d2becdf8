#include "init/visit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/variables.h"
#include "init/errand.h"
#include "init/start.h"
#include "init/users.h"

enum {
    FIRST_SPARE_FD = 20,
    FIRST_PIPE = 2,
};

// Afterwards it holds none of init's own descriptors, and its visitor has the supervisor's number.
static bool take_descriptors(const PassedFds *passed, const TerminalSettings *terminal)
{
    int moved[CHANNEL_MOST_FDS] = {0};
    for (size_t i = 0; i < passed->count; i++)
        moved[i] = fcntl(passed->fds[i], F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    size_t next = FIRST_PIPE;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(terminal->streams[fd] || next == passed->count ? moved[0] : moved[next++], fd) < 0)
            return false;
    return dup3(moved[1], INIT_CHANNEL_FD, O_CLOEXEC) >= 0 &&
           close_range(INIT_CHANNEL_FD + 1, ~0U, 0) == 0;
}

// If the visitor leaves, its command goes too.
static int attend(pid_t command, int children)
{
    for (;;) {
        struct pollfd watched[] = {{INIT_CHANNEL_FD, POLLIN, 0}, {children, POLLIN, 0}};
        poll(watched, COUNT(watched), -1);
        Message message;
        if (watched[0].revents && !message_receive(INIT_CHANNEL_FD, &message, NULL)) {
            start_signal_command(command, SIGKILL);
            _exit(0);
        }
        if (watched[0].revents)
            start_signal_command(command, message.value);
        start_drain(children);
        int status;
        if (waitpid(command, &status, WNOHANG | WUNTRACED) <= 0)
            continue;
        if (!WIFSTOPPED(status))
            return status;
        if (WSTOPSIG(status) == SIGTSTP) // no shell is there to bring it back
            start_signal_command(command, SIGCONT);
    }
}

static bool settle_visitor(Orders *orders, Error *error)
{
    if (orders->user.count && !users_adopt(orders->user.items[0], orders, error))
        return false;
    EACH (variable, &orders->added)
        variables_put(&orders->environment, copy_text(*variable));
    if (orders->folder.count < 2)
        return true;
    const char *home = variables_get(&orders->environment, "HOME");
    const char *wanted = orders->folder.items[1], *in_home = path_below("~", wanted);
    replace_text(&orders->folder.items[0], in_home && home
                                               ? path_join(home, in_home)
                                               : path_absolute(orders->folder.items[0], wanted));
    return true;
}

static _Noreturn void be_host(const PassedFds *passed)
{
    static Orders orders;
    PassedFds terminal = {0};
    Error error;
    if (!orders_load(passed->fds[0], &orders, &error) ||
        !take_descriptors(passed, &orders.settings.terminal))
        _exit(1);
    int children = start_watching_children();
    if (children < 0 || !settle_visitor(&orders, &error) ||
        !start_session(&orders, &terminal, &error)) {
        message_send_failure(INIT_CHANNEL_FD, &error);
        _exit(1);
    }
    pid_t command;
    int cause = (orders.settings.is_errand ? errand_start : start_command)(&orders, &command);
    Message started = {.kind = MESSAGE_STARTED, .value = cause, .bytes = command};
    channel_send(INIT_CHANNEL_FD, &started, sizeof started, &terminal);
    passed_fds_close(&terminal);
    start_drop_pipes();
    message_send(INIT_CHANNEL_FD, MESSAGE_EXITED,
                 cause ? start_failure_status(cause) : attend(command, children), NULL);
    _exit(0);
}

void visit_start(const PassedFds *passed)
{
    if (passed->count < FIRST_PIPE)
        return;
    pid_t child = fork();
    if (child == 0)
        be_host(passed);
    Error error;
    error_set_errno(&error, "cannot start one more process");
    if (child < 0)
        message_send_failure(passed->fds[1], &error);
}
