// What a graph holds, for the files that draw it.
#pragma once

#include "base/units.h"
#include "report/graph.h"

typedef struct {
    char *name;
    size_t count;
    double low[MOST_CURVE_POINTS], high[MOST_CURVE_POINTS]; // both NAN in a gap
    bool is_band, is_held;
} GraphCurve;

typedef struct {
    int kind; // a BoundKind, a StretchKind or a Tone
    char *name;
    double from, until;
} GraphMark;
typedef LIST(GraphMark) GraphMarks;

struct Graph {
    GraphKind kind;
    char *title, *across;
    double from, until;
    LIST(GraphCurve) curves;
    GraphMarks bounds, stretches, moments;
};

// Ticks lie at `origin` plus multiples of `step`, and their labels leave the origin out.
typedef struct {
    double low, high, step, origin;
} Ruler;

Graph *graph_create(GraphKind kind, const char *title, const char *across, double from,
                    double until);
void graph_free(Graph *graph);
void graph_put(FILE *out, const Graph *graph);

// With at most `parts` steps from end to end, before `rounds_ends` moves those out to ticks.
Ruler ruler_over(double low, double high, int parts, bool rounds_ends);
// From 0 to 1.
double ruler_share(Ruler ruler, double value);
// False past the last.
bool ruler_tick(Ruler ruler, size_t index, double *value, Quantity *label);
