// Time as signed nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

typedef struct {
    char text[48];
} Timestamp;

int64_t nanoseconds(struct timespec time);
struct timespec as_timespec(int64_t time);
int64_t monotonic_now(void);
int64_t wall_now(void);
void sleep_for(int64_t duration);
// RFC 3339 in UTC, to the microsecond. Such texts sort as their times do.
Timestamp timestamp(int64_t wall_time);
