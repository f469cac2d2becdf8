#include "base/clock.h"

#include <stdio.h>

int64_t nanoseconds(struct timespec time)
{
    // A workload can set file times far beyond what 64 bits of nanoseconds hold.
    const int64_t bound = INT64_MAX / SECOND / 2;
    int64_t seconds = time.tv_sec > bound ? bound : time.tv_sec < -bound ? -bound : time.tv_sec;
    return seconds * SECOND + time.tv_nsec;
}

struct timespec as_timespec(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

int64_t monotonic_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t wall_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

void sleep_for(int64_t duration)
{
    struct timespec time = as_timespec(duration);
    nanosleep(&time, NULL);
}

Timestamp timestamp(int64_t wall_time)
{
    struct timespec time = as_timespec(wall_time);
    struct tm parts;
    gmtime_r(&time.tv_sec, &parts);
    Timestamp stamp;
    size_t used = strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(stamp.text + used, sizeof stamp.text - used, ".%06ldZ", time.tv_nsec / 1000);
    return stamp;
}
