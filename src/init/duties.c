#include "init/duties.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "init/start.h"

#define DEADLINE_SLACK (500 * MILLISECOND)

// Not dumpable: the workload, though the same user, can neither trace it nor take its descriptors.
void duties_begin(const char *name, Orders *orders, PassedFds *terminal)
{
    Error error = {.text = "cannot shield the sandbox's init"};
    if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0 ||
        fcntl(INIT_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        prctl(PR_SET_NAME, name, 0L, 0L, 0L) < 0 || !orders_load(INIT_ORDERS_FD, orders, &error) ||
        close(INIT_ORDERS_FD) < 0 ||
        (orders->settings.publishes && fcntl(INIT_PLUG_FD, F_SETFD, FD_CLOEXEC) < 0) ||
        !start_confine(orders, terminal, &error)) {
        message_send_failure(INIT_CHANNEL_FD, &error);
        _exit(1);
    }
}

int64_t duties_deadline(int64_t time_left)
{
    return time_left ? monotonic_now() + time_left + DEADLINE_SLACK : 0;
}

static int64_t duration_of(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * 1000;
}

_Noreturn void duties_finish(Message report)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
        continue;
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    report.kind = MESSAGE_EXITED;
    report.bytes = report.bytes ? report.bytes : usage.ru_maxrss * 1024;
    report.user_time = duration_of(usage.ru_utime);
    report.system_time = duration_of(usage.ru_stime);
    channel_send(INIT_CHANNEL_FD, &report, sizeof report, NULL);
    _exit(0);
}
