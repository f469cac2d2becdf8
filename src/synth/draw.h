// Seeded choices, and quick ways to write them.
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "synth/written_date.h"

#define MOST_VALUES (UINT64_C(1) << 60)

// Below `size`. The first `size` rows all get different numbers, as does each further run of them.
uint64_t draw_distinct(uint64_t seed, uint64_t row, uint64_t size);
void add_digits(Buffer *out, uint64_t number, int least_width);

// In a pattern # is a digit, % one from 1 to 9, ? a capital and ~ a small letter; \ escapes.
// How many texts it has, up to about MOST_VALUES.
uint64_t pattern_size(const char *pattern);
// Different numbers below its size give different texts.
void add_pattern(Buffer *out, const char *pattern, uint64_t number);

// Days count from 1970.
int64_t days_of(Date date);
Date date_of(int64_t days);
