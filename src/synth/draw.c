#include "synth/draw.h"

#include <string.h>
#include <time.h>

#include "base/random.h"

enum {
    DAY = 86400
};

// A third of the work of random_at, which is enough for one round of several.
static uint64_t stir(uint64_t value)
{
    value *= UINT64_C(0x9e3779b97f4a7c15);
    return (value ^ value >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}

// A Feistel network over a power of four, walked until it comes back into range.
uint64_t draw_distinct(uint64_t seed, uint64_t row, uint64_t size)
{
    int half = (65 - __builtin_clzll(size | 8)) / 2;
    uint64_t mask = (UINT64_C(1) << half) - 1, number = row % size;
    seed = random_at(seed, row / size);
    do {
        for (uint64_t round = 0; round < 4; round++) {
            uint64_t right = number & mask;
            number = right << half | ((number >> half ^ stir(seed + (round << 32 | right))) & mask);
        }
    } while (number >= size);
    return number;
}

void add_digits(Buffer *out, uint64_t number, int least_width)
{
    char digits[24];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while ((number /= 10) || (int)(sizeof digits - at) < least_width);
    buffer_add(out, digits + at, sizeof digits - at);
}

typedef struct {
    char first;
    unsigned count;
} Range;

static Range next_range(const char **pattern)
{
    char symbol = *(*pattern)++;
    switch (symbol) {
    case '#':
        return (Range){'0', 10};
    case '%':
        return (Range){'1', 9};
    case '?':
        return (Range){'A', 26};
    case '~':
        return (Range){'a', 26};
    default:
        return (Range){(char)(symbol == '\\' && **pattern ? *(*pattern)++ : symbol), 1};
    }
}

static bool is_full(uint64_t size)
{
    return size > MOST_VALUES / 26;
}

uint64_t pattern_size(const char *pattern)
{
    uint64_t size = 1;
    while (*pattern && !is_full(size))
        size *= next_range(&pattern).count;
    return size;
}

void add_pattern(Buffer *out, const char *pattern, uint64_t number)
{
    char *room = buffer_room(out, strlen(pattern));
    if (!room)
        return;
    size_t length = 0;
    for (uint64_t rest = number, size = 1; *pattern; length++) {
        if (is_full(size)) {
            rest = random_at(number, length);
            size = 1;
        }
        Range range = next_range(&pattern);
        room[length] = range.first;
        if (range.count == 1)
            continue;
        room[length] = (char)(range.first + rest % range.count);
        rest /= range.count;
        size *= range.count;
    }
    buffer_extend(out, length);
}

int64_t days_of(Date date)
{
    struct tm parts = {.tm_year = date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day};
    return timegm(&parts) / DAY;
}

Date date_of(int64_t days)
{
    struct tm parts;
    gmtime_r(&(time_t){days * DAY}, &parts);
    return (Date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
}
