// How like the real rows some drawn ones are, and how near they come to any one of them.
#pragma once

#include <jansson.h>

#include "synth/likeness.h"

typedef struct {
    const Drawn *cells; // row after row
    size_t rows;
} DrawnRows;

// From 0, the same, to 1: the Kolmogorov-Smirnov distance of numbers, or the total variation of
// texts.
double column_distance(const Likeness *likeness, size_t feature, DrawnRows drawn);
// Cramer's V of each pair of columns, real and drawn.
json_t *compare_associations(const Likeness *likeness, DrawnRows drawn);
// Gower's distance to the nearest real row: of drawn rows, and of real ones with themselves left
// out.
json_t *measure_nearness(const Likeness *likeness, DrawnRows drawn);
