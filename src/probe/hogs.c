// Each takes a little more than a limit. Where a limit may be polled, it then holds on for a while.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "probe/probe.h"

enum {
    SPIN_MILLISECONDS = 800,
    THREAD_STACK = 128 << 10,
};

static bool fill(char **arguments, int sharing)
{
    size_t size = (size_t)number_in(arguments[0]);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    for (volatile char *page = memory; page < memory + size; page += 4096)
        *page = 1;
    rest(number_in(arguments[1]));
    return true;
}

bool take_memory(char **arguments)
{
    return fill(arguments, MAP_PRIVATE);
}

bool take_shared_memory(char **arguments)
{
    return fill(arguments, MAP_SHARED);
}

// The children end when the pipe does.
bool take_processes(char **arguments)
{
    int ends[2];
    if (pipe(ends) < 0)
        give_up("it can make no pipe");
    pid_t child = 1;
    for (long long i = 0; child > 0 && i < number_in(arguments[0]); i++)
        child = fork();
    int cause = errno;
    close(ends[1]);
    if (child == 0)
        _exit(read(ends[0], &(char){0}, 1) != 0);
    while (wait(NULL) > 0)
        continue;
    errno = cause;
    return child > 0;
}

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

bool take_threads(char **arguments)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, THREAD_STACK);
    for (long long i = 0; i < number_in(arguments[0]); i++)
        if ((errno = pthread_create(&(pthread_t){0}, &small, idle, NULL)))
            return false;
    return true;
}

bool take_disk(char **arguments)
{
    static char block[1 << 16];
    memset(block, 'x', sizeof block);
    make_parents(arguments[0]);
    int fd = open(arguments[0], O_WRONLY | O_CREAT | O_EXCL, 0600);
    long long left = number_in(arguments[1]);
    for (ssize_t written; fd >= 0 && left > 0 && (written = write(fd, block, sizeof block)) > 0;)
        left -= written;
    int cause = errno;
    rest(left > 0 ? 0 : number_in(arguments[2]));
    if (fd >= 0)
        remove_with_parent(arguments[0]);
    errno = cause;
    return left <= 0;
}

// The argument is a share of one processor, in thousandths.
bool take_processor(char **arguments)
{
    long long began = milliseconds_now(), lasted;
    clock_t used_before = clock();
    while ((lasted = milliseconds_now() - began) < SPIN_MILLISECONDS)
        continue;
    errno = EAGAIN;
    return (clock() - used_before) * 1000 / CLOCKS_PER_SEC * 1000 >
           number_in(arguments[0]) * lasted;
}

bool take_time(char **arguments)
{
    signal(SIGTERM, SIG_IGN);
    rest(number_in(arguments[0]) + number_in(arguments[1]));
    return true;
}
