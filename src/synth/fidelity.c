#include "synth/fidelity.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "record/json.h"
#include "stats/interval.h"

#define MOST_COMPARISONS 2e8
enum {
    GROUPS = 12, // so that a pair's table is not mostly noise
    PAIRS_SHOWN = 10,
    FEWEST_PROBES = 50,
    MOST_PROBES = 1000,
};

static const Drawn *cell_at(const Likeness *likeness, DrawnRows drawn, size_t row, size_t feature)
{
    return &drawn.cells[row * likeness->features.count + feature];
}

double column_distance(const Likeness *likeness, size_t index, DrawnRows drawn)
{
    const Feature *feature = &likeness->features.items[index];
    size_t places = feature->sorted ? feature->present + 1 : feature->column->levels.count;
    AUTO_FREE double *gaps = allocate((places + 1) * sizeof *gaps);
    for (size_t row = 0; row < likeness->frame->rows + drawn.rows; row++) {
        bool is_real = row >= drawn.rows;
        uint32_t level = is_real ? feature->column->codes[row - drawn.rows]
                                 : cell_at(likeness, drawn, row, index)->level;
        size_t place = level == MISSING_LEVEL ? places : level;
        if (feature->sorted && level != MISSING_LEVEL)
            place = rank_among(feature->sorted, feature->present,
                               is_real ? feature->column->values[level]
                                       : cell_at(likeness, drawn, row, index)->value);
        gaps[place] += is_real ? -1.0 / (double)likeness->frame->rows : 1.0 / (double)drawn.rows;
    }
    double distance = 0, below = 0;
    for (size_t place = 0; place <= places; place++) {
        below += gaps[place];
        distance = feature->sorted ? fmax(distance, fabs(below)) : distance + fabs(gaps[place]) / 2;
    }
    return distance;
}

static size_t group_of(const Feature *feature, size_t bin)
{
    if (feature->sorted && feature->bin_count > GROUPS)
        return bin ? 1 + (bin - 1) * (GROUPS - 1) / feature->bin_count : 0;
    return bin < GROUPS ? bin : GROUPS - 1;
}

// With no drawn rows, of the real ones.
static double association(const Likeness *likeness, size_t first, size_t second,
                          const DrawnRows *drawn)
{
    const Feature *pair[] = {&likeness->features.items[first], &likeness->features.items[second]};
    double counts[GROUPS][GROUPS] = {0}, totals[2][GROUPS] = {0}, used[2] = {0}, sum = 0;
    for (size_t row = 0; row < (drawn ? drawn->rows : likeness->frame->rows); row++) {
        size_t groups[2];
        for (int i = 0; i < 2; i++) {
            groups[i] = group_of(
                pair[i],
                drawn ? feature_bin(pair[i],
                                    cell_at(likeness, *drawn, row, i ? second : first)->level)
                      : pair[i]->row_bins[row]);
            used[i] += totals[i][groups[i]]++ == 0;
        }
        counts[groups[0]][groups[1]]++;
    }
    for (size_t i = 0; i < GROUPS; i++)
        for (size_t j = 0; j < GROUPS; j++)
            sum +=
                counts[i][j] > 0 ? counts[i][j] * counts[i][j] / (totals[0][i] * totals[1][j]) : 0;
    double freedom = fmin(used[0], used[1]) - 1;
    return freedom > 0 ? sqrt(fmax(sum - 1, 0) / freedom) : 0;
}

typedef struct {
    double real, drawn;
    size_t first, second;
} Pair;

static int strongest_first(const void *left, const void *right)
{
    double first = ((const Pair *)left)->real, second = ((const Pair *)right)->real;
    return (first < second) - (first > second);
}

json_t *compare_associations(const Likeness *likeness, DrawnRows drawn)
{
    const Feature *features = likeness->features.items;
    LIST(Pair) pairs = {0};
    for (size_t second = 1; second < likeness->features.count; second++)
        for (size_t first = 0; first < second; first++)
            *APPEND(&pairs) = (Pair){association(likeness, first, second, NULL),
                                     association(likeness, first, second, &drawn), first, second};
    SORT(&pairs, strongest_first);
    double total = 0, worst = 0;
    json_t *strongest = json_array();
    EACH (pair, &pairs) {
        total += fabs(pair->real - pair->drawn);
        worst = fmax(worst, fabs(pair->real - pair->drawn));
        if (pair - pairs.items < PAIRS_SHOWN)
            json_array_append_new(strongest, json_pack("{s[ss] sf sf}", "columns",
                                                       features[pair->first].column->name,
                                                       features[pair->second].column->name, "real",
                                                       pair->real, "synthetic", pair->drawn));
    }
    free(pairs.items);
    return json_pack("{sf sf so}", "mean_difference", pairs.count ? total / (double)pairs.count : 0,
                     "largest_difference", worst, "strongest", strongest);
}

static double cell_distance(const Feature *feature, Drawn cell, uint32_t level)
{
    if (!feature->sorted || level == MISSING_LEVEL || cell.level == MISSING_LEVEL)
        return cell.level != level;
    double range = feature->sorted[feature->present - 1] - feature->sorted[0];
    return range > 0 ? fabs(cell.value - feature->column->values[level]) / range : 0;
}

static double nearest(const Likeness *likeness, const Drawn *row, size_t left_out)
{
    size_t count = likeness->features.count;
    double least = (double)count;
    for (size_t real = 0; real < likeness->frame->rows; real++) {
        double distance = real == left_out ? INFINITY : 0;
        for (size_t i = 0; i < count && distance < least; i++)
            distance += cell_distance(&likeness->features.items[i], row[i],
                                      likeness->features.items[i].column->codes[real]);
        least = fmin(least, distance);
    }
    return least / (double)count;
}

static json_t *describe_distances(double *distances, size_t count)
{
    sort_items(distances, count, sizeof *distances, compare_doubles);
    size_t copies = 0;
    while (copies < count && distances[copies] == 0)
        copies++;
    return json_pack("{sI sf sf sf}", "rows", (json_int_t)count, "median",
                     percentile(distances, count, 0.5), "p05", percentile(distances, count, 0.05),
                     "copies", (double)copies / (double)count);
}

json_t *measure_nearness(const Likeness *likeness, DrawnRows drawn)
{
    size_t rows = likeness->frame->rows, width = likeness->features.count;
    size_t probes =
        (size_t)fmin(fmax(MOST_COMPARISONS / (double)(rows * width), FEWEST_PROBES), MOST_PROBES);
    size_t drawn_probes = probes < drawn.rows ? probes : drawn.rows,
           real_probes = probes < rows ? probes : rows;
    AUTO_FREE double *distances = allocate(2 * probes * sizeof *distances);
    AUTO_FREE size_t *order = random_order(0, rows);
    AUTO_FREE Drawn *row = allocate(width * sizeof *row);
    for (size_t i = 0; i < drawn_probes; i++)
        distances[i] = nearest(likeness, cell_at(likeness, drawn, i, 0), SIZE_MAX);
    for (size_t i = 0; i < real_probes; i++) {
        likeness_real_row(likeness, order[i], row);
        distances[probes + i] = nearest(likeness, row, order[i]);
    }
    return json_pack("{so so}", "synthetic", describe_distances(distances, drawn_probes), "real",
                     describe_distances(distances + probes, real_probes));
}
