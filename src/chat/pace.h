// When a thread may send: a rate that all share, and the waits that a server asks for.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t interval; // between requests, or 0
    const atomic_bool *is_stopping;
    _Atomic int64_t next_turn, held_until;
} Pace;

bool pace_is_stopping(const Pace *pace);
// These two yield false as soon as the run is stopping.
bool pace_sleep(const Pace *pace, int64_t duration);
// `chance`, from 0 to 1, spreads out the threads that a hold lets go.
bool pace_take_turn(Pace *pace, double chance);
void pace_hold_all(Pace *pace, int64_t duration);
