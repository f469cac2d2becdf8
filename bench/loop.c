// With no argument, a proportional controller for the tanks. With a count, the peer: so many round
// trips of a line between two processes over pipes, and their seconds on stdout.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int control(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        const char *last = strrchr(line, ':');
        printf("{\"pump\":%d}\n", last && strtod(last + 1, NULL) < 5 ? 5 : 1);
        fflush(stdout);
    }
    return 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int bounce(long count)
{
    char line[40] = "";
    int there[2], back[2];
    if (pipe(there) < 0 || pipe(back) < 0)
        return 1;
    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], line, sizeof line) > 0 && write(back[1], line, sizeof line) > 0)
            continue;
        _exit(0);
    }
    double start = now();
    for (long i = 0; i < count; i++)
        if (write(there[1], line, sizeof line) < 0 || read(back[0], line, sizeof line) <= 0)
            return 1;
    printf("%f\n", now() - start);
    return 0;
}

int main(int count, char **words)
{
    return count > 1 ? bounce(strtol(words[1], NULL, 10)) : control();
}
