#include "base/random.h"

#include "base/memory.h"

// SplitMix64's finaliser.
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

uint64_t random_at(uint64_t seed, uint64_t index)
{
    return scramble(scramble(seed) + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

uint64_t random_for(uint64_t seed, const char *name)
{
    do
        seed = random_at(seed, (unsigned char)*name);
    while (*name++);
    return seed;
}

double random_fraction(uint64_t draw)
{
    return (double)(draw >> 11) * 0x1p-53;
}

size_t *random_order(uint64_t seed, size_t count)
{
    size_t *order = allocate(count * sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t place = random_at(seed, i) % (i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}
