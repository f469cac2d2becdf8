// Seeded numbers that are the same on every machine. Not for keys.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Each of these is both a draw and the seed of further ones.
uint64_t random_at(uint64_t seed, uint64_t index);
uint64_t random_for(uint64_t seed, const char *name);
// From 0 up to, but not at, 1.
double random_fraction(uint64_t draw);
// The numbers below `count`, in a seeded order.
size_t *random_order(uint64_t seed, size_t count);
