// A model of a table, from which rows like its own can be drawn. Each column is drawn in turn, from
// the real rows that resemble what has been drawn so far: those in one leaf of a decision tree.
#pragma once

#include "table/frame.h"

enum {
    BINS = 64, // bin 0 is for what is missing
    FEWEST_ROWS = 10,
};

typedef struct {
    size_t feature;
    uint64_t left_bins;
    uint32_t left;       // the right child follows it; 0 in a leaf
    uint32_t first, end; // its rows, among the tree's donors
} Node;

typedef struct {
    const Column *column;
    uint32_t *counts;    // of each level
    uint32_t *holders;   // of each level: rows, or people where a person has several rows
    uint8_t *level_bins; // of each level
    uint8_t *row_bins;   // of each row
    size_t bin_count;    // that are in use
    double *sorted;      // unless it is text: each value that is not missing
    size_t present;      // rows
    uint32_t commonest;  // level
    LIST(double) held;   // as `sorted`, but once for each holder
    LIST(Node) nodes;
    uint32_t *donors;
} Feature;

typedef struct {
    const Frame *frame;
    LIST(Feature) features;
    LIST(const Column *) subjects; // identifiers that several rows share
    size_t rare_below;             // a value in fewer rows than this is never given out as it is
    uint64_t *lone_rows;           // sorted digests of the real rows that are as rare
    size_t lone_count;
} Likeness;

// One column of a drawn row.
typedef struct {
    uint32_t level; // or MISSING_LEVEL
    double value;   // unless it is text or missing
} Drawn;

void likeness_open(Likeness *likeness, const Frame *frame);
void likeness_add_column(Likeness *likeness, const Column *column);
void likeness_learn(Likeness *likeness, void (*show_progress)(int64_t, int64_t));
// One for each feature.
void likeness_draw(const Likeness *likeness, uint64_t seed, Drawn *row);
// A real row, in the same form.
void likeness_real_row(const Likeness *likeness, size_t index, Drawn *row);
void likeness_free(Likeness *likeness);
// How many rows of a column have a level that is rare.
size_t count_rare_rows(const Likeness *likeness, const Column *column);

uint8_t feature_bin(const Feature *feature, uint32_t level);
// The place of the first that is not below `value`.
size_t rank_among(const double *sorted, size_t count, double value);
// Grows the tree of features[target], over those before it.
void tree_grow(Feature *features, size_t target, size_t rows);
const Node *tree_leaf(const Feature *features, size_t target, const Drawn *row);
