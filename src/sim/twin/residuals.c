#include "sim/twin/residuals.h"

#include <string.h>

#include "base/path.h"
#include "sim/outcome.h"

enum {
    MOST_POINTS = 300,
    PLOTTED_DIGITS = 6,
};

typedef struct {
    double real, simulated;
} Point;

typedef struct {
    double sum, absolute_sum, square_sum, largest;
    double real_mean, real_squares; // the latter about the mean
    Point points[MOST_POINTS];
} Tally;

struct Residuals {
    const Rig *rig;
    const Recording *recording;
    Sha256 *hash;
    int64_t first, rows, scored, rows_per_point;
    Tally tallies[];
};

Residuals *residuals_create(const Rig *rig, const Recording *recording, int64_t first, Sha256 *hash)
{
    Residuals *residuals = allocate(sizeof *residuals + recording->measured_count * sizeof(Tally));
    int64_t expected = (int64_t)recording->rows - first;
    *residuals = (Residuals){rig, recording, hash, first,
                             .rows_per_point = expected > 0 ? (expected - 1) / MOST_POINTS + 1 : 1};
    return residuals;
}

// A point stands for the worst of its rows, so that a plot hides no error.
static Point worse_of(Point left, Point right)
{
    return isnan(left.real) || fabs(right.simulated - right.real) > fabs(left.simulated - left.real)
               ? right
               : left;
}

static void halve_plots(Residuals *residuals)
{
    for (size_t i = 0; i < residuals->recording->measured_count; i++) {
        Point *points = residuals->tallies[i].points;
        for (size_t at = 0; at < MOST_POINTS / 2; at++)
            points[at] = worse_of(points[2 * at], points[2 * at + 1]);
    }
    residuals->rows_per_point *= 2;
}

static void tally_add(Tally *tally, Point point, double count)
{
    double error = point.simulated - point.real, offset = point.real - tally->real_mean;
    tally->sum += error;
    tally->absolute_sum += fabs(error);
    tally->square_sum += error * error;
    tally->largest = fmax(tally->largest, fabs(error));
    tally->real_mean += offset / count;
    tally->real_squares += offset * (point.real - tally->real_mean);
}

void residuals_add(Residuals *residuals, const double *real, const double *simulated)
{
    const Recording *recording = residuals->recording;
    if (residuals->rows == residuals->rows_per_point * MOST_POINTS)
        halve_plots(residuals);
    residuals->scored += real != NULL;
    for (size_t i = 0; i < recording->measured_count; i++) {
        Tally *tally = &residuals->tallies[i];
        Point point = {real ? real[recording->measured[i]] : NAN,
                       simulated[recording->measured[i]]};
        Point *kept = &tally->points[residuals->rows / residuals->rows_per_point];
        *kept = residuals->rows % residuals->rows_per_point ? worse_of(*kept, point) : point;
        sha256_add(residuals->hash, &point, sizeof point);
        if (real)
            tally_add(tally, point, (double)residuals->scored);
    }
    residuals->rows++;
}

static json_t *describe_plot(const Residuals *residuals, const Tally *tally)
{
    const Scenario *scenario = residuals->rig->scenario;
    json_t *real = json_array(), *simulated = json_array();
    for (int64_t at = 0; at * residuals->rows_per_point < residuals->rows; at++) {
        Point point = tally->points[at];
        json_array_append_new(real, json_measure(rounded(point.real, PLOTTED_DIGITS)));
        json_array_append_new(simulated, json_measure(rounded(point.simulated, PLOTTED_DIGITS)));
    }
    double from = residuals->recording->start + time_of_step(scenario, residuals->first);
    return json_pack("{sf sf so so}", "from", from, "until",
                     from + time_of_step(scenario, residuals->rows ? residuals->rows - 1 : 0),
                     "real", real, "simulated", simulated);
}

static json_t *describe_signal(const Residuals *residuals, size_t signal, const Bindings *max_rmse)
{
    const Tally *tally = &residuals->tallies[signal];
    const char *name = residuals->rig->plant.outputs.items[residuals->recording->measured[signal]];
    double count = (double)residuals->scored, rmse = sqrt(tally->square_sum / count);
    return json_pack("{ss so so so so so so so}", "name", name, "rmse", json_measure(rmse), "mae",
                     json_measure(tally->absolute_sum / count), "max_error",
                     json_measure(residuals->scored ? tally->largest : NAN), "bias",
                     json_measure(tally->sum / count), "nrmse",
                     json_measure(rmse / sqrt(tally->real_squares / count)), "max_rmse",
                     json_measure(limit_of(max_rmse, name)), "plot",
                     describe_plot(residuals, tally));
}

json_t *residuals_end(Residuals *residuals, const char *file, const Bindings *max_rmse)
{
    json_t *signals = json_array();
    for (size_t i = 0; i < residuals->recording->measured_count; i++)
        json_array_append_new(signals, describe_signal(residuals, i, max_rmse));
    json_t *part =
        json_pack("{so sI sI sb so}", "file", json_text(path_name(file)), "rows",
                  (json_int_t)residuals->scored, "settle", (json_int_t)residuals->first, "timed",
                  residuals->recording->time_column != NO_COLUMN, "signals", signals);
    free(residuals);
    return part;
}
