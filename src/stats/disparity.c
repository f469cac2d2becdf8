// Each pair of groups gets an interval by Zou and Donner's rule, and the pairs share the risk. If
// all of those hold, so do the bounds that they put on the widest gap.
#include "stats/disparity.h"

#include <math.h>

#include "base/memory.h"

Interval rate_interval(Rate rate, double risk)
{
    return sample_interval(&(Sample){rate.cases, {rate.hits}, {rate.hits}}, risk);
}

static double highest_difference(const Estimate *a, const Estimate *b)
{
    return a->value - b->value + hypot(a->interval.high - a->value, b->value - b->interval.low);
}

static double highest_ratio(const Estimate *a, const Estimate *b)
{
    if (b->interval.low <= 0)
        return INFINITY;
    if (a->value <= 0)
        return a->interval.high / b->interval.low;
    return a->value / b->value *
           exp(hypot(log(a->interval.high / a->value), log(b->value / b->interval.low)));
}

static void add_ordered_pair(Disparity *disparity, const Estimate *a, const Estimate *b)
{
    Interval *difference = &disparity->difference.interval, *ratio = &disparity->ratio.interval;
    double above = highest_difference(a, b), times = highest_ratio(a, b);
    *difference = (Interval){fmax(difference->low, -above), fmax(difference->high, above)};
    *ratio = (Interval){fmin(ratio->low, 1 / times), fmin(ratio->high, times)};
}

Disparity disparity_of(const Rate *rates, size_t count, double risk)
{
    double pairs = fmax(1, (double)count * (double)(count - 1) / 2), lowest = 1, highest = 0;
    AUTO_FREE Estimate *groups = allocate(count * sizeof *groups);
    for (size_t i = 0; i < count; i++) {
        double value = rates[i].cases > 0 ? rates[i].hits / rates[i].cases : 0;
        groups[i] = (Estimate){value, rate_interval(rates[i], risk / pairs)};
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
    }
    Disparity disparity = {{highest - lowest}, {highest > 0 ? lowest / highest : NAN, {1, 1}}};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (i != j)
                add_ordered_pair(&disparity, &groups[i], &groups[j]);
    disparity.difference.interval.high = fmin(1, disparity.difference.interval.high);
    return disparity;
}
