// An axis with round ticks, whose labels stay short.
#include <math.h>

#include "report/graph_parts.h"

#define FINEST 1e-12 // of a value, or else the axis is flat
#define SMALLEST 1e-150
#define SLACK 1e-9 // of a step
enum {
    MOST_TICKS = 12,
    MOST_STEPS_FROM_ORIGIN = 10000,
};

static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), digit = least / power - SLACK;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

Ruler ruler_over(double low, double high, int parts, bool rounds_ends)
{
    if (!(low <= high))
        low = high = 0;
    double size = fmax(fabs(low), fabs(high));
    if (high - low < fmax(size * FINEST, SMALLEST)) {
        double room = size > SMALLEST ? size / 10 : 1;
        low -= rounds_ends ? room : 0;
        high += room;
    }
    double step = round_step((high - low) / parts);
    double origin = size / step > MOST_STEPS_FROM_ORIGIN ? floor(low / step / 10) * step * 10 : 0;
    if (rounds_ends) {
        low = origin + floor((low - origin) / step + SLACK) * step;
        high = origin + ceil((high - origin) / step - SLACK) * step;
    }
    return (Ruler){low, high, step, origin};
}

double ruler_share(Ruler ruler, double value)
{
    return fmin(fmax((value - ruler.low) / (ruler.high - ruler.low), 0), 1);
}

bool ruler_tick(Ruler ruler, size_t index, double *value, Quantity *label)
{
    double steps = ceil((ruler.low - ruler.origin) / ruler.step - 1e-3) + (double)index;
    *value = ruler.origin + steps * ruler.step;
    snprintf(label->text, sizeof label->text, "%.6g", steps ? steps * ruler.step : 0);
    return index < MOST_TICKS && *value <= ruler.high + ruler.step * 1e-3;
}
