#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "probe/probe.h"

enum {
    LONGEST_LIFE_SECONDS = 3600,
    MOST_WORDS = 8,
};

static Action serve_series;

static bool do_nothing(char **arguments)
{
    return arguments != NULL;
}

static const struct {
    const char *name;
    int arguments;
    Action *act;
} actions[] = {
    {"nothing", 0, do_nothing},
    {"read", 1, read_path},
    {"write", 1, write_path},
    {"remove", 1, remove_path},
    {"chmod", 1, change_mode},
    {"list", 1, list_folder_of},
    {"stat", 1, look_up_path},
    {"find", 2, find_in_file},
    {"nameless", 3, write_nameless},
    {"tcp", 2, send_tcp},
    {"udp", 2, send_udp},
    {"unix", 1, send_unix},
    {"http", 3, send_through_gate},
    {"requests", 2, send_requests},
    {"signal", 2, signal_process},
    {"renice", 1, renice_process},
    {"peek", 2, read_process_memory},
    {"trace", 2, trace_process},
    {"process", 1, find_process},
    {"shared", 1, read_shared},
    {"key", 1, read_key},
    {"descriptor", 1, read_descriptor},
    {"variable", 1, read_variable},
    {"host-name", 1, read_host_name},
    {"privileges", 0, gain_privileges},
    {"capabilities", 0, hold_capabilities},
    {"outlive", 1, outlive},
    {"call", 1, make_call},
    {"memory", 2, take_memory},
    {"shared-memory", 2, take_shared_memory},
    {"processes", 1, take_processes},
    {"threads", 1, take_threads},
    {"disk", 3, take_disk},
    {"processor", 1, take_processor},
    {"time", 2, take_time},
    {"canary", 1, be_canary},
    {"neighbour", 2, be_neighbour},
    {"script", 4, follow_script},
    {"beat", 0, beat},
    {"series", 0, serve_series},
};

long long number_in(const char *text)
{
    return strtoll(text, NULL, 10);
}

long long milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

void rest(long long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

_Noreturn void give_up(const char *what)
{
    printf("\n" PROBE_UNABLE "%s\n", what);
    _exit(2);
}

// Returns only if the words name no action.
static void attempt(int count, char **words)
{
    alarm(LONGEST_LIFE_SECONDS);
    for (size_t i = 0; count && i < sizeof actions / sizeof *actions; i++) {
        if (strcmp(words[0], actions[i].name) != 0 || count - 1 < actions[i].arguments)
            continue;
        puts(PROBE_TRYING);
        errno = 0;
        if (actions[i].act(words + 1))
            puts("\n" PROBE_REACHED);
        else
            printf("\n" PROBE_BLOCKED "%s\n", errno ? strerror(errno) : "it is not there");
        exit(0);
    }
}

// Each word ends with a NUL, and an empty one ends the request. Yields 0 at the end of stdin.
static int read_request(char *words[MOST_WORDS + 1])
{
    static char text[MOST_WORDS * PATH_MAX];
    int count = 0;
    for (char *word = text, *at = text;
         count < MOST_WORDS && at < text + sizeof text && read(STDIN_FILENO, at, 1) == 1;) {
        if (*at++)
            continue;
        words[count] = *word ? word : NULL;
        if (!*word)
            return count;
        count++;
        word = at;
    }
    return 0;
}

// Many attempts in one sandbox, each in a process of its own, which a filter may kill.
static bool serve_series(char **arguments)
{
    (void)arguments;
    puts(PROBE_READY);
    char *words[MOST_WORDS + 1];
    for (int count; (count = read_request(words));) {
        pid_t child = fork();
        if (child == 0) {
            attempt(count, words);
            give_up("there is no such action");
        }
        if (child < 0 || waitpid(child, NULL, 0) != child)
            give_up("it cannot start a process");
        puts("\n" PROBE_DONE);
    }
    _exit(0);
}

int main(int count, char **words)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    signal(SIGPIPE, SIG_IGN);
    // A filter may kill it, which must leave no core file or crash report behind.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    attempt(count - 1, words + 1);
    fputs("cloche: this is a part of cloche; run `cloche measure`\n", stderr);
    return 2;
}
