#include <string.h>

#include "report/figures.h"
#include "report/graph_parts.h"

// So that no sum or difference overflows.
#define FARTHEST 1e150
enum {
    LONGEST_NAME = 200
};

static double within_reach(double value)
{
    return isfinite(value) ? fmin(fmax(value, -FARTHEST), FARTHEST) : NAN;
}

static char *copy_name(const char *name)
{
    char text[LONGEST_NAME];
    if (snprintf(text, sizeof text, "%s", name) >= LONGEST_NAME)
        mark_cut(text, sizeof text);
    return copy_text(text);
}

Graph *graph_create(GraphKind kind, const char *title, const char *across, double from,
                    double until)
{
    Graph *graph = allocate(sizeof *graph);
    from = isfinite(from) ? within_reach(from) : 0;
    *graph =
        (Graph){kind, copy_name(title), copy_name(across), from, fmax(within_reach(until), from)};
    return graph;
}

static void free_marks(GraphMarks *marks)
{
    EACH (mark, marks)
        free(mark->name);
    free(marks->items);
}

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    EACH (curve, &graph->curves)
        free(curve->name);
    free(graph->curves.items);
    free_marks(&graph->bounds);
    free_marks(&graph->stretches);
    free_marks(&graph->moments);
    free(graph->title);
    free(graph->across);
    free(graph);
}

void graph_curve(Graph *graph, const char *name, const json_t *low, const json_t *high,
                 bool is_held)
{
    size_t given = json_array_size(low);
    if (graph->curves.count == MOST_CURVES)
        return;
    GraphCurve *curve = APPEND(&graph->curves);
    curve->name = copy_name(name);
    curve->count = given < MOST_CURVE_POINTS ? given : MOST_CURVE_POINTS;
    curve->is_band = json_array_size(high) > 0;
    curve->is_held = is_held && !curve->is_band;
    for (size_t i = 0; i < curve->count; i++) {
        size_t at = i * given / curve->count;
        double one = within_reach(figure_of(json_array_get(low, at)));
        double other = within_reach(figure_of(json_array_get(high, at)));
        curve->low[i] = fmin(one, other);
        curve->high[i] = fmax(one, other);
    }
}

static void add_mark(GraphMarks *marks, size_t most, int kind, const char *name, double from,
                     double until)
{
    GraphMark mark = {kind, copy_name(name), within_reach(from), within_reach(until)};
    bool is_wanted = marks->count < most && mark.from <= mark.until;
    EACH (old, marks)
        is_wanted &= old->kind != kind || old->from != mark.from || old->until != mark.until ||
                     strcmp(old->name, mark.name) != 0;
    if (is_wanted)
        *APPEND(marks) = mark;
    else
        free(mark.name);
}

static int compare_falling(const void *left, const void *right)
{
    return compare_doubles(&((const GraphMark *)right)->from, &((const GraphMark *)left)->from);
}

void graph_bound(Graph *graph, BoundKind kind, const char *name, double value)
{
    add_mark(&graph->bounds, MOST_BOUNDS, (int)kind, name, value, value);
    SORT(&graph->bounds, compare_falling);
}

void graph_stretch(Graph *graph, StretchKind kind, const char *name, double from, double until)
{
    add_mark(&graph->stretches, MOST_STRETCHES, (int)kind, name, from, until);
}

void graph_moment(Graph *graph, Tone tone, const char *name, double at)
{
    add_mark(&graph->moments, MOST_MOMENTS, (int)tone, name, at, at);
}
