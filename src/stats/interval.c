#include "stats/interval.h"

#include <math.h>

#include "stats/beta.h"

#define MOST_CASES_NEEDED 1e7
#define NOTHING 1e-9 // what is left of adding up fractions

void sample_add(Sample *sample, Interval value)
{
    sample->cases++;
    sample->least.up += fmax(value.low, 0);
    sample->least.down += fmax(-value.low, 0);
    sample->most.up += fmax(value.high, 0);
    sample->most.down += fmax(-value.high, 0);
}

static double lower_bound(double count, double cases, double risk)
{
    return count < NOTHING ? 0 : beta_quantile(risk / 2, count, cases - count + 1);
}

static double upper_bound(double count, double cases, double risk)
{
    return 1 - lower_bound(cases - count, cases, risk);
}

static double upper_difference(Moves moves, double cases, double risk)
{
    double up = moves.up / cases, down = moves.down / cases;
    double above = upper_bound(moves.up, cases, risk) - up;
    double below = down - lower_bound(moves.down, cases, risk);
    // No pair moves both ways, so the two rates are opposed, and that widens their difference.
    double opposed = up * down > 0 ? sqrt(up * down / ((1 - up) * (1 - down))) : 0;
    return fmin(1, up - down + sqrt(above * above + below * below + 2 * opposed * above * below));
}

Interval sample_interval(const Sample *sample, double risk)
{
    double cases = sample->cases;
    if (cases < NOTHING)
        return (Interval){sample->is_paired ? -1 : 0, 1};
    if (!sample->is_paired)
        return (Interval){lower_bound(sample->least.up, cases, risk),
                          upper_bound(sample->most.up, cases, risk)};
    Moves mirrored = {sample->least.down, sample->least.up};
    return (Interval){-upper_difference(mirrored, cases, risk),
                      upper_difference(sample->most, cases, risk)};
}

// To pass, every comparison must pass, which needs no correction. To fail, any one may.
Verdict sample_verdict(const Sample *sample, Limit limit)
{
    Interval found = sample_interval(sample, USUAL_RISK);
    if (sample->cases > 0 && found.low >= limit.allowed.low && found.high <= limit.allowed.high)
        return VERDICT_PASS;
    if (limit.comparisons > 1)
        found = sample_interval(sample, USUAL_RISK / (double)limit.comparisons);
    return found.low > limit.allowed.high || found.high < limit.allowed.low ? VERDICT_FAIL
                                                                            : VERDICT_INCONCLUSIVE;
}

static bool would_decide(const Sample *sample, Limit limit, double cases)
{
    double scale = cases / sample->cases;
    Sample larger = {cases,
                     {sample->least.up * scale, sample->least.down * scale},
                     {sample->most.up * scale, sample->most.down * scale},
                     sample->is_paired};
    return sample_verdict(&larger, limit) != VERDICT_INCONCLUSIVE;
}

size_t sample_cases_needed(const Sample *sample, Limit limit)
{
    if (sample->cases < 1 || !would_decide(sample, limit, MOST_CASES_NEEDED))
        return 0;
    size_t too_few = (size_t)sample->cases, enough = (size_t)MOST_CASES_NEEDED;
    while (too_few + 1 < enough) {
        size_t middle = too_few + (enough - too_few) / 2;
        *(would_decide(sample, limit, (double)middle) ? &enough : &too_few) = middle;
    }
    return enough;
}

double paired_p_value(Moves moves)
{
    double more = fmax(moves.up, moves.down), fewer = fmin(moves.up, moves.down);
    return more < NOTHING ? 1 : fmin(1, 2 * beta_below(0.5, more, fewer + 1));
}

double percentile(const double *sorted, size_t count, double share)
{
    size_t rank = (size_t)ceil(share * (double)count - NOTHING);
    return count ? sorted[rank ? rank - 1 : 0] : NAN;
}

const char *verdict_name(Verdict verdict)
{
    return (const char *[]){"pass", "inconclusive", "fail"}[verdict];
}
