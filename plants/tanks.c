// A pump fills the upper tank, which drains into the lower. docs/fmu.md has the equations.
#include <math.h>

#include "plant.h"
#include "tanks_variables.h"

#define RIM 10.0
#define FULL_PUMP 10.0

const double plant_substep = 0.5;

typedef struct {
    double upper, lower, spilled;
} Water;

static double within(double value, double least, double most)
{
    return value < least ? least : value > most ? most : value;
}

// As if the tanks had no rims, though outflow grows no further above them.
static Water rates(const double *values, Water water)
{
    double upper_root = sqrt(within(water.upper, 0, RIM));
    double lower_root = sqrt(within(water.lower, 0, RIM));
    return (Water){values[K4] * within(values[PUMP], 0, FULL_PUMP) - values[K1] * upper_root,
                   values[K2] * upper_root - values[K3] * lower_root};
}

static double excess(double level)
{
    return level > RIM ? level - RIM : 0;
}

static Water moved(const double *values, Water water, Water rate, double seconds)
{
    double upper = water.upper + seconds * rate.upper;
    double lower = water.lower + seconds * rate.lower + values[K5] * excess(upper);
    return (Water){within(upper, 0, RIM), within(lower, 0, RIM), water.spilled + excess(lower)};
}

void plant_start(double *values)
{
    values[UPPER] = within(values[UPPER0], 0, RIM);
    values[LOWER] = within(values[LOWER0], 0, RIM);
    values[SPILLED] = 0;
}

// The classic Runge-Kutta method, where each stage pours off what stands above a rim.
void plant_advance(double *values, double seconds)
{
    Water water = {values[UPPER], values[LOWER], values[SPILLED]};
    Water first = rates(values, water);
    Water second = rates(values, moved(values, water, first, seconds / 2));
    Water third = rates(values, moved(values, water, second, seconds / 2));
    Water fourth = rates(values, moved(values, water, third, seconds));
    Water sum = {first.upper + 2 * (second.upper + third.upper) + fourth.upper,
                 first.lower + 2 * (second.lower + third.lower) + fourth.lower};
    water = moved(values, water, sum, seconds / 6);
    values[UPPER] = water.upper;
    values[LOWER] = water.lower;
    values[SPILLED] = water.spilled;
}

void plant_observe(double *values)
{
    values[LEVEL] =
        within(values[GAIN] * values[LOWER] + values[OFFSET], -INFINITY, values[CEILING]);
}
