#include "stats/gamma.h"

#include <math.h>

#define PRECISION 1e-15

enum {
    MOST_TERMS = 1000000
};

// DLMF 8.7.1.
static double lower_series(double x, double shape)
{
    double term = 1 / shape, sum = term;
    for (int i = 1; i < MOST_TERMS && term > sum * PRECISION; i++) {
        term *= x / (shape + i);
        sum += term;
    }
    return sum;
}

// Legendre's continued fraction, by Lentz's method.
static double upper_fraction(double x, double shape)
{
    double value = x + 1 - shape, upper = value, lower = 0;
    for (int i = 1; i < MOST_TERMS; i++) {
        double numerator = i * (shape - i), denominator = x + 1 - shape + 2 * i;
        lower = 1 / (denominator + numerator * lower);
        upper = denominator + numerator / upper;
        value *= upper * lower;
        if (fabs(upper * lower - 1) < PRECISION)
            break;
    }
    return 1 / value;
}

double gamma_above(double x, double shape)
{
    if (x <= 0)
        return 1;
    int sign;
    double scale = exp(shape * log(x) - x - lgamma_r(shape, &sign));
    return x < shape + 1 ? 1 - scale * lower_series(x, shape) : scale * upper_fraction(x, shape);
}
