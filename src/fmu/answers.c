#include "fmu/answers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/files.h"

static const struct timespec longest_hold = {.tv_nsec = 20000000};

static struct {
    pthread_mutex_t lock;
    int fd;
    size_t length;
    char bytes[32 * KIB];
} held = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

// A failure needs no report: the conductor has gone, and so the requests end too.
static void write_held(void)
{
    write_all(held.fd, held.bytes, held.length);
    held.length = 0;
}

void answers_flush(void)
{
    if (pthread_mutex_lock(&held.lock) != 0) // a crash in this very file
        return;
    write_held();
    pthread_mutex_unlock(&held.lock);
}

void answers_add(const void *bytes, size_t length)
{
    pthread_mutex_lock(&held.lock);
    if (length > sizeof held.bytes - held.length)
        write_held();
    memcpy(held.bytes + held.length, bytes, length);
    held.length += length;
    pthread_mutex_unlock(&held.lock);
}

static void *flush_now_and_then(void *unused)
{
    for (;;) {
        nanosleep(&longest_hold, NULL);
        answers_flush();
    }
    return unused;
}

static void on_crash(int number)
{
    answers_flush();
    raise(number);
}

static void catch_crashes(void)
{
    static char stack[64 * KIB]; // for a model that has overrun its own
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < COUNT(crashes); i++)
        sigaction(crashes[i], &action, NULL);
}

bool answers_open(int fd, Error *error)
{
    held.fd = fd;
    sigset_t all, before; // the model's signals are not for this thread
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, flush_now_and_then, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    if (failure)
        return fail_errno(error, "cannot start a thread");
    pthread_detach(thread);
    catch_crashes();
    return atexit(answers_flush) == 0 || fail(error, "cannot register an exit handler");
}
