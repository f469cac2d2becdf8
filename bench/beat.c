// usage: beat FILE COUNT NAP_MICROSECONDS
// Each of COUNT processes keeps writing the time into its slot of FILE, so the latest time there is
// the last moment at which any of them ran.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    size_t processes = strtoul(words[2], NULL, 10);
    useconds_t nap = (useconds_t)strtoul(words[3], NULL, 10);
    volatile int64_t *slots = mmap(NULL, processes * sizeof *slots, PROT_READ | PROT_WRITE,
                                   MAP_SHARED, open(words[1], O_RDWR), 0);
    if (slots == MAP_FAILED)
        return 1;
    size_t own = 0;
    for (size_t next = 1; next < processes && !own; next++)
        own = fork() == 0 ? next : 0;
    for (;;) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        slots[own] = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
        if (nap)
            usleep(nap);
    }
}
