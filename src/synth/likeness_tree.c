// Grows the tree that says which real rows may lend one column's value.
#include <math.h>
#include <string.h>

#include "synth/likeness.h"

enum {
    DEEPEST = 48,
    SMALLEST_LEAF = 5,
    LARGEST_SMALLEST_LEAF = 50,
};

// Rows by the target's bin. For a number each count takes in those below it, so that near values
// count as alike.
typedef struct {
    double rows;
    double counts[BINS];
} Spread;

typedef struct {
    double score;
    size_t feature;
    uint64_t left_bins;
} Split;

typedef struct {
    Feature *features, *target;
    double least_rows;
    double least_gain; // of a split, in times what chance gains on average
    Spread by_bin[BINS];
} Growth;

static double purity(const Spread *spread, size_t bins)
{
    double sum = 0;
    for (size_t bin = 0; bin < bins; bin++)
        sum += spread->counts[bin] * spread->counts[bin];
    return sum / spread->rows;
}

static void add_spread(Spread *to, const Spread *from, double sign, size_t bins)
{
    to->rows += sign * from->rows;
    for (size_t bin = 0; bin < bins; bin++)
        to->counts[bin] += sign * from->counts[bin];
}

static Spread count_rows(Growth *growth, const Node *node, const Feature *by)
{
    const Feature *target = growth->target;
    memset(growth->by_bin, 0, by->bin_count * sizeof(Spread));
    for (uint32_t i = node->first; i < node->end; i++) {
        Spread *spread = &growth->by_bin[by->row_bins[target->donors[i]]];
        spread->rows++;
        spread->counts[target->row_bins[target->donors[i]]]++;
    }
    Spread all = {0};
    for (Spread *spread = growth->by_bin; spread < growth->by_bin + by->bin_count; spread++) {
        for (size_t bin = 1; target->sorted && spread->rows > 0 && bin < target->bin_count; bin++)
            spread->counts[bin] += spread->counts[bin - 1];
        if (spread->rows > 0)
            add_spread(&all, spread, 1, target->bin_count);
    }
    return all;
}

// Categories have no order, so they take one from the count that varies most.
static size_t order_bins(const Growth *growth, const Feature *by, const Spread *all, size_t *order)
{
    size_t telling = 0, count = 0;
    for (size_t bin = 0; bin < growth->target->bin_count; bin++)
        if (fabs(all->counts[bin] - all->rows / 2) < fabs(all->counts[telling] - all->rows / 2))
            telling = bin;
    const Spread *spreads = growth->by_bin;
    for (size_t bin = 0; bin < by->bin_count; bin++) {
        if (spreads[bin].rows == 0)
            continue;
        size_t place = count++;
        for (; !by->sorted && place &&
               spreads[order[place - 1]].counts[telling] / spreads[order[place - 1]].rows >
                   spreads[bin].counts[telling] / spreads[bin].rows;
             place--)
            order[place] = order[place - 1];
        order[place] = bin;
    }
    return count;
}

static void try_split(const Growth *growth, const Spread *all, const Spread *left, Split split,
                      Split *best)
{
    size_t bins = growth->target->bin_count;
    if (left->rows < growth->least_rows || all->rows - left->rows < growth->least_rows)
        return;
    Spread right = *all;
    add_spread(&right, left, -1, bins);
    split.score = purity(left, bins) + purity(&right, bins);
    *best = split.score > best->score ? split : *best;
}

static double score_to_beat(const Growth *growth, const Spread *all)
{
    size_t bins = growth->target->bin_count;
    double total = 0;
    for (size_t bin = 0; bin < bins; bin++)
        total += all->counts[bin];
    return purity(all, bins) + growth->least_gain * (total - purity(all, bins)) / all->rows + 1e-6;
}

static Split find_split(Growth *growth, const Node *node)
{
    Split best = {0};
    for (const Feature *by = growth->features; by < growth->target; by++) {
        Spread all = count_rows(growth, node, by), left = {0};
        best.score = fmax(best.score, score_to_beat(growth, &all));
        size_t order[BINS], count = order_bins(growth, by, &all, order);
        Split split = {.feature = (size_t)(by - growth->features)};
        for (size_t i = 0; i < count; i++) {
            uint64_t bit = UINT64_C(1) << order[i];
            add_spread(&left, &growth->by_bin[order[i]], 1, growth->target->bin_count);
            split.left_bins |= by->sorted ? bit | (bit - 1) : bit;
            try_split(growth, &all, &left, split, &best);
            if (!by->sorted)
                try_split(growth, &all, &growth->by_bin[order[i]], (Split){0, split.feature, bit},
                          &best);
        }
    }
    return best;
}

static void grow(Growth *growth, size_t index, int depth)
{
    Feature *target = growth->target;
    Node node = target->nodes.items[index];
    if (depth == DEEPEST || node.end - node.first < 2 * growth->least_rows)
        return;
    Split split = find_split(growth, &node);
    if (!split.left_bins)
        return;
    uint32_t middle = node.first, left = (uint32_t)target->nodes.count;
    for (uint32_t i = node.first; i < node.end; i++) {
        uint32_t row = target->donors[i];
        if (split.left_bins >> growth->features[split.feature].row_bins[row] & 1) {
            target->donors[i] = target->donors[middle];
            target->donors[middle++] = row;
        }
    }
    target->nodes.items[index] = (Node){split.feature, split.left_bins, left, node.first, node.end};
    *APPEND(&target->nodes) = (Node){.first = node.first, .end = middle};
    *APPEND(&target->nodes) = (Node){.first = middle, .end = node.end};
    grow(growth, left, depth + 1);
    grow(growth, left + 1, depth + 1);
}

void tree_grow(Feature *features, size_t target, size_t rows)
{
    AUTO_FREE Growth *growth = allocate(sizeof *growth);
    growth->features = features;
    growth->target = &features[target];
    growth->least_rows =
        fmin(fmax(floor(sqrt((double)rows) / 3), SMALLEST_LEAF), LARGEST_SMALLEST_LEAF);
    // Faint patterns are left out, since following them draws rows nearer to real ones.
    growth->least_gain = fmax(4, sqrt((double)rows) / 10);
    uint32_t *donors = growth->target->donors = allocate(rows * sizeof *donors);
    for (uint32_t row = 0; row < rows; row++)
        donors[row] = row;
    APPEND(&growth->target->nodes)->end = (uint32_t)rows;
    grow(growth, 0, 0);
}

const Node *tree_leaf(const Feature *features, size_t target, const Drawn *row)
{
    const Node *nodes = features[target].nodes.items, *node = nodes;
    while (node->left) {
        uint8_t bin = feature_bin(&features[node->feature], row[node->feature].level);
        node = &nodes[node->left + !(node->left_bins >> bin & 1)];
    }
    return node;
}
