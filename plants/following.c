// One car follows another in a lane. docs/fmu.md has the equations.
#include <math.h>

#include "following_variables.h"
#include "plant.h"

const double plant_substep = 0.01;

// e^-x from arithmetic alone, since exp() differs in its last bit between C libraries.
static double decay(double x)
{
    if (x > 40)
        return 0;
    int halvings = 0;
    for (; x > 0x1p-6; halvings++)
        x /= 2;
    double result = 1;
    for (int term = 7; term > 0; term--)
        result = 1 - x / term * result;
    while (halvings--)
        result *= result;
    return result;
}

// Yields the way covered at a steady acceleration. A car that comes to rest stays there.
static double drive(double *speed, double acceleration, double seconds)
{
    double before = *speed, after = before + acceleration * seconds;
    *speed = after > 0 ? after : 0;
    return after >= 0 ? (before + after) / 2 * seconds : before * before / (-2 * acceleration);
}

void plant_start(double *values)
{
    values[GAP] = values[GAP0];
    values[SPEED] = values[SPEED0];
    values[LEAD_SPEED] = values[LEAD_SPEED0];
    values[DRIVE] = 0;
}

// The lag is solved exactly, so it is stable however short it is.
void plant_advance(double *values, double seconds)
{
    double wanted = fmin(fmax(values[ACCEL], -values[MAX_BRAKE]), values[MAX_ACCEL]);
    double lag = values[LAG], behind = values[DRIVE] - wanted;
    double left = lag > 0 ? decay(seconds / lag) : 0;
    double mean = wanted + behind * (1 - left) * lag / seconds;
    values[DRIVE] = wanted + behind * left;
    values[GAP] += drive(&values[LEAD_SPEED], values[LEAD_ACCEL], seconds) -
                   drive(&values[SPEED], mean, seconds);
}

void plant_observe(double *values)
{
    values[CLOSING] = values[SPEED] - values[LEAD_SPEED];
    values[ACCELERATION] = values[SPEED] > 0 || values[DRIVE] > 0 ? values[DRIVE] : 0;
}
