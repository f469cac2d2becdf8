#include "chat/pace.h"

#include "base/clock.h"

#define LONGEST_NAP (200 * MILLISECOND)

bool pace_is_stopping(const Pace *pace)
{
    return pace->is_stopping && atomic_load(pace->is_stopping);
}

bool pace_sleep(const Pace *pace, int64_t duration)
{
    int64_t end = monotonic_now() + duration;
    for (; duration > 0 && !pace_is_stopping(pace); duration = end - monotonic_now())
        sleep_for(duration < LONGEST_NAP ? duration : LONGEST_NAP);
    return !pace_is_stopping(pace);
}

// The time until the turn that it takes.
static int64_t reserve_turn(Pace *pace)
{
    int64_t now = monotonic_now();
    int64_t next = atomic_load(&pace->next_turn);
    int64_t turn;
    do
        turn = next > now ? next : now;
    while (!atomic_compare_exchange_weak(&pace->next_turn, &next, turn + pace->interval));
    return turn - now;
}

static int64_t hold_left(Pace *pace)
{
    return atomic_load(&pace->held_until) - monotonic_now();
}

bool pace_take_turn(Pace *pace, double chance)
{
    do {
        int64_t left = hold_left(pace);
        if (!pace_sleep(pace, left + (int64_t)((double)left * chance / 4)))
            return false;
        if (pace->interval && !pace_sleep(pace, reserve_turn(pace)))
            return false;
    } while (hold_left(pace) > 0);
    return true;
}

void pace_hold_all(Pace *pace, int64_t duration)
{
    int64_t end = monotonic_now() + duration;
    int64_t old = atomic_load(&pace->held_until);
    while (old < end && !atomic_compare_exchange_weak(&pace->held_until, &old, end))
        continue;
}
