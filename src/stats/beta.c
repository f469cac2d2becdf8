#include "stats/beta.h"

#include <math.h>

enum {
    MOST_TERMS = 100000,
    HALVINGS = 52,
};

static double away_from_zero(double value)
{
    return fabs(value) < 1e-300 ? 1e-300 : value;
}

// The continued fraction of DLMF 8.17.22, by Lentz's method.
static double continued_fraction(double x, double a, double b)
{
    double value = 1, upper = 1, lower = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double numerator = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        double step = numerator * x / ((a + term - 1) * (a + term));
        lower = 1 / away_from_zero(1 + step * lower);
        upper = away_from_zero(1 + step / upper);
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            break;
    }
    return value;
}

double beta_below(double x, double a, double b)
{
    if (x <= 0 || x >= 1)
        return x > 0;
    int sign;
    double scale = exp(lgamma_r(a + b, &sign) - lgamma_r(a, &sign) - lgamma_r(b, &sign) +
                       a * log(x) + b * log1p(-x));
    // The fraction converges quickly only on this side of the mean.
    return x < (a + 1) / (a + b + 2) ? scale / (a * continued_fraction(x, a, b))
                                     : 1 - scale / (b * continued_fraction(1 - x, b, a));
}

double beta_quantile(double share, double a, double b)
{
    double low = 0, high = 1;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(beta_below(middle, a, b) < share ? &low : &high) = middle;
    }
    return (low + high) / 2;
}
