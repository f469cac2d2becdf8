// A plot on a sheet's page. What is not a finite number is not drawn.
#pragma once

#include <jansson.h>

#include "report/sheet.h"

// What is added beyond these is left out.
enum {
    MOST_CURVES = 4,
    MOST_CURVE_POINTS = 600, // a longer curve is sampled
    MOST_BOUNDS = 8,
    MOST_MOMENTS = 6,
    MOST_STRETCHES = 512,
    MOST_BINS = 10,
};

typedef enum {
    GRAPH_CURVES,
    GRAPH_RESIDUALS, // lower, and centred on zero
    GRAPH_LANES,     // a named lane for each name among its stretches
    GRAPH_BINS,      // the first curve counts a whole, and the second a part of it
} GraphKind;

// Each has dashes of its own.
typedef enum {
    BOUND_REQUIRED,
    BOUND_GUARDED,
    BOUND_ENFORCED,
} BoundKind;

typedef enum {
    STRETCH_SHADED,
    STRETCH_SOLID, // this and the rest lie along the foot
    STRETCH_STRIPED,
    STRETCH_MARK, // it has no length
} StretchKind;

typedef struct Graph Graph;

// The sheet owns it. `across` names the horizontal axis. A terminal shows none of it.
Graph *sheet_graph(Sheet *sheet, GraphKind kind, const char *title, const char *across, double from,
                   double until);
// Evenly spaced values. With `high`, which may be NULL, each point is a band. A held value lasts
// until the next.
void graph_curve(Graph *graph, const char *name, const json_t *low, const json_t *high,
                 bool is_held);
// A level line, labelled with its name and value.
void graph_bound(Graph *graph, BoundKind kind, const char *name, double value);
void graph_stretch(Graph *graph, StretchKind kind, const char *name, double from, double until);
// An upright line, labelled with its name and a sign for its tone.
void graph_moment(Graph *graph, Tone tone, const char *name, double at);
