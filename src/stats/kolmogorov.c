// The choice of method for each range follows Simard and L'Ecuyer (2011).
#include "stats/kolmogorov.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum {
    MOST_FOR_EXACT = 10000,
    MOST_FOR_MATRIX = 2000,
    MOST_FOR_SUM = 1000000,
    SMALL_SAMPLE = 140,
    SERIES_TERMS = 20,
};

// The share of lattice paths to (m, n) that stray `gap` from the diagonal. Counting those that
// stray, not those that stay, keeps a tiny share precise.
static double share_straying(int64_t m, int64_t n, int64_t gap)
{
    AUTO_FREE double *strayed = allocate((size_t)(n + 1) * sizeof *strayed);
    for (int64_t j = 0; j <= n; j++)
        strayed[j] = j * m >= gap;
    for (int64_t i = 1; i <= m; i++) {
        int64_t first = i * n >= gap ? (i * n - gap) / m + 1 : 0;
        double before = 1;
        for (int64_t j = first - 1; j >= 0 && strayed[j] < 1; j--)
            strayed[j] = 1;
        for (int64_t j = first; j <= n && j * m - i * n < gap; j++) {
            double step = 1 / (double)(i + j);
            before = strayed[j] = strayed[j] * ((double)i * step) + before * ((double)j * step);
        }
    }
    return strayed[n];
}

static double log_factorial(double n)
{
    int sign;
    return lgamma_r(n + 1, &sign);
}

// Birnbaum and Tingey's sum.
static double one_sided_tail(double n, double x)
{
    if (n > MOST_FOR_SUM)
        return exp(-pow(6 * n * x + 1, 2) / (18 * n));
    double sum = 0, whole = log_factorial(n);
    for (int term = 0; term < n * (1 - x); term++) {
        double j = term, reached = fmin(1, x + j / n);
        sum += exp(whole - log_factorial(j) - log_factorial(n - j) + (n - j) * log1p(-reached) +
                   (j - 1) * log(reached));
    }
    return x * sum;
}

static double *durbin_matrix(int size, double h)
{
    double *matrix = allocate((size_t)size * (size_t)size * sizeof *matrix);
    for (int row = 0; row < size; row++)
        for (int column = 0; column <= row + 1 && column < size; column++) {
            int steps = row - column + 1;
            bool is_first = column == 0, is_last = row == size - 1;
            double weight = 1 - (is_first + is_last) * pow(h, steps);
            weight += is_first && is_last ? pow(fmax(0, 2 * h - 1), size) : 0;
            matrix[row * size + column] = weight / exp(log_factorial(steps));
        }
    return matrix;
}

// Durbin's: n!/n^n times the middle of the matrix's nth power.
static double exact_below(int n, double x)
{
    int k = (int)ceil(n * x), size = 2 * k - 1;
    AUTO_FREE double *matrix = durbin_matrix(size, k - n * x);
    AUTO_FREE double *now = allocate(2 * (size_t)size * sizeof *now);
    double *next = now + size;
    now[k - 1] = 1;
    for (int step = 1; step <= n; step++) {
        // The factors step/n are taken from both ends in turn, so that nothing underflows.
        int factor = step % 2 ? n - step / 2 : step / 2;
        for (int row = 0; row < size; row++) {
            next[row] = 0;
            for (int column = 0; column < size; column++)
                next[row] += matrix[row * size + column] * now[column] * factor / n;
        }
        memcpy(now, next, (size_t)size * sizeof *now);
    }
    return now[k - 1];
}

// Pelz and Good's expansion in powers of 1/sqrt(n).
static double expanded_below(double n, double x)
{
    double z = sqrt(n) * x, s = z * z, orders[4] = {0};
    for (int k = 1; k <= SERIES_TERMS; k++) {
        double a = pow(M_PI * (k - 0.5), 2), odd = exp(-a / (2 * s));
        double b = pow(M_PI * k, 2), even = b * exp(-b / (2 * s));
        double second = (6 * s + 2) * s * s + (2 * s - 5) * s * a + (1 - 2 * s) * a * a;
        double third = -(30 + 90 * s) * s * s * s + (135 - 96 * s) * s * s * a +
                       (212 * s - 60) * s * a * a + (5 - 30 * s) * a * a * a;
        orders[0] += odd / z;
        orders[1] += odd * (a - s) / (6 * s * s);
        orders[2] += odd * second / (72 * pow(z, 7)) - even / (36 * pow(z, 3));
        orders[3] += odd * third / (6480 * pow(z, 10)) + even * (3 * s - b) / (216 * pow(z, 6));
    }
    return sqrt(2 * M_PI) *
           (orders[0] + orders[1] / sqrt(n) + orders[2] / n + orders[3] / pow(n, 1.5));
}

static double one_sample_tail(double n, double x)
{
    if (n * x <= 0.5)
        return 1;
    double square = n * x * x;
    if (square >= 370)
        return 0;
    if (x >= 0.5 || square >= (n <= SMALL_SAMPLE ? 4 : 2.2))
        return 2 * one_sided_tail(n, x);
    bool is_cheap = n <= SMALL_SAMPLE || (n <= MOST_FOR_MATRIX && n * pow(x, 1.5) <= 1.4);
    return 1 - (is_cheap ? exact_below((int)n, x) : expanded_below(n, x));
}

double kolmogorov_p_value(double statistic, size_t left, size_t right)
{
    double m = (double)left, n = (double)right;
    if (statistic <= 0)
        return 1;
    double tail = left <= MOST_FOR_EXACT && right <= MOST_FOR_EXACT
                      ? share_straying((int64_t)left, (int64_t)right, llround(statistic * m * n))
                      : one_sample_tail(nearbyint(m * n / (m + n)), statistic);
    return fmin(1, fmax(0, tail));
}
