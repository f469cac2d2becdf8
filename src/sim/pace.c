#include "sim/pace.h"

#include <math.h>

#include "base/clock.h"

#define GROWTH 1.02
#define NARROWEST 1000.0
#define GLANCE (50 * MILLISECOND)

void spread_add(Spread *spread, int64_t duration)
{
    double bin = ceil(log(fmax((double)duration / NARROWEST, 1)) / log(GROWTH));
    spread->counts[(size_t)fmin(bin, PACE_BINS - 1)]++;
    spread->total++;
    spread->longest = duration > spread->longest ? duration : spread->longest;
}

int64_t pace_await(Pace *pace, const Board *board, int64_t step)
{
    int64_t due = pace->origin + step * pace->step, left;
    while ((left = due - monotonic_now()) > 0 && !board->is_stopping)
        sleep_for(left < GLANCE ? left : GLANCE);
    int64_t lateness = left < 0 ? -left : 0;
    spread_add(&pace->jitter, lateness);
    pace->overruns += lateness > pace->step;
    return lateness;
}

// The upper edge of its bin, to the microsecond.
static double seconds_at(const Spread *spread, double share)
{
    size_t bin = 0;
    for (int64_t seen = 0; (double)(seen += spread->counts[bin]) < share * (double)spread->total;)
        bin++;
    return round(fmin(NARROWEST * pow(GROWTH, (double)bin), (double)spread->longest) / 1e3) / 1e6;
}

static json_t *describe_spread(const Spread *spread)
{
    return spread->total ? json_pack("{sf sf sf}", "p50", seconds_at(spread, 0.5), "p99",
                                     seconds_at(spread, 0.99), "max", seconds_at(spread, 1))
                         : NULL;
}

json_t *pace_describe(const Pace *pace)
{
    return json_pack("{so* so* sI sI sI sI}", "latency", describe_spread(&pace->latency), "jitter",
                     describe_spread(&pace->jitter), "deadlines", (json_int_t)pace->deadlines,
                     "missed", (json_int_t)pace->missed, "fallback_missed",
                     (json_int_t)pace->fallback_missed, "overruns", (json_int_t)pace->overruns);
}
