// A case's signals over time, with what happened to them.
#include "base/text.h"
#include "report/graph.h"
#include "sim/faults.h"
#include "sim/present.h"

static Graph *add_graph(Sheet *sheet, GraphKind kind, const char *title, const json_t *played)
{
    return sheet_graph(sheet, kind, title, "time, s", 0, figure_at(played, "plots.until"));
}

// Shade from end to end would tell nothing, and hide other shade, so it is for the lanes alone.
static void mark_faults(Graph *graph, const json_t *result, bool is_lanes)
{
    double end = figure_at(result, "case.plots.until");
    EACH_OF (MOST_ROWS, fault, json_at(result, "faults")) {
        AUTO_FREE char *name = sim_tell_fault(fault);
        EACH_OF (MOST_DRAWN, span, json_at(result, "case.fault_spans")) {
            double from = figure_at(span, "from"), until = figure_at(span, "until");
            if (figure_at(span, "fault") == (double)fault_at &&
                (is_lanes || from > 0 || until < end))
                graph_stretch(graph, STRETCH_SHADED, name, from, until);
        }
    }
}

static void mark_authority(Graph *graph, const json_t *change, double until)
{
    if (sim_says(change, "action", "fallback"))
        graph_stretch(graph, STRETCH_SOLID, "envelope: the fallback is in control",
                      figure_at(change, "at"), until);
    if (sim_says(change, "action", "stop"))
        graph_stretch(graph, STRETCH_STRIPED, "envelope: stopped", figure_at(change, "at"), until);
}

// Whether changes of authority came after the last that the result lists.
static bool lacks_changes(const json_t *played)
{
    return json_array_size(json_at(played, "interventions")) >= MOST_MARKS;
}

// With a `signal`, limits on other inputs are left out.
static void mark_envelope(Graph *graph, const json_t *played, const char *signal)
{
    const json_t *change = NULL;
    EACH_OF (MOST_DRAWN, one, json_at(played, "interventions")) {
        double at = figure_at(one, "at");
        if (!sim_says(one, "action", "limit")) {
            mark_authority(graph, one_at < MOST_MARKS ? change : NULL, at);
            change = one;
        } else if (!signal || sim_says(one, "reason", signal)) {
            AUTO_FREE char *name =
                format("envelope: begins to limit %.200s", json_text_at(one, "reason"));
            graph_stretch(graph, STRETCH_MARK, name, at, at);
        }
    }
    if (!lacks_changes(played) || sim_says(change, "action", "stop"))
        mark_authority(graph, change, figure_at(played, "plots.until"));
}

static void mark_limits(Graph *graph, const json_t *signal)
{
    EACH_OF (MOST_ROWS, limit, json_at(signal, "limits")) {
        BoundKind kind = sim_says(limit, "kind", "requirement") ? BOUND_REQUIRED
                         : sim_says(limit, "kind", "guard")     ? BOUND_GUARDED
                                                                : BOUND_ENFORCED;
        AUTO_FREE char *name = kind == BOUND_GUARDED
                                   ? format("%.20s guard", json_text_at(limit, "then"))
                                   : format("%s%.200s", kind == BOUND_ENFORCED ? "envelope " : "",
                                            json_text_at(limit, "name"));
        graph_bound(graph, kind, name, figure_at(limit, "value"));
    }
}

// Failures come first, since there is room for only a few.
static void mark_decisions(Graph *graph, const json_t *played, const json_t *signal)
{
    for (Tone tone = TONE_BAD; tone > TONE_PLAIN; tone--)
        EACH_OF (MOST_ROWS, reader, json_at(signal, "requirements")) {
            const json_t *one =
                json_array_get(json_at(played, "requirements"), (size_t)json_integer_value(reader));
            if (sim_tone(one) == tone && !isnan(figure_at(one, "robustness")))
                graph_moment(graph, tone, json_text_at(one, "name"), figure_at(one, "at"));
        }
}

static void add_curve(Graph *graph, const json_t *signal, const char *name)
{
    graph_curve(graph, name, json_at(signal, "low"), json_at(signal, "high"),
                json_is_true(json_at(signal, "held")));
}

static bool is_alike(const json_t *one, const json_t *other, const char *key)
{
    return json_at(one, key) == json_at(other, key) ||
           json_equal(json_at(one, key), json_at(other, key));
}

static bool is_drawn_with(const json_t *companion, const json_t *signal)
{
    return *json_text_at(companion, "of") && !json_at(signal, "of") &&
           sim_says(signal, "name", json_text_at(companion, "of"));
}

static void add_companion(Graph *graph, const json_t *companion, const json_t *signal)
{
    const char *name = json_text_at(companion, "name");
    AUTO_FREE char *label = format("%.100s, %s the controller", name,
                                   starts_with(name, "asked.") ? "from" : "as told to");
    if (!is_alike(companion, signal, "low") || !is_alike(companion, signal, "high"))
        add_curve(graph, companion, label);
}

static void draw_signal(Sheet *sheet, const json_t *result, const json_t *signal)
{
    const json_t *played = json_at(result, "case"), *signals = json_at(played, "plots.signals");
    const char *name = json_text_at(signal, "name");
    EACH_OF (MOST_PLOTS, other, signals)
        if (is_drawn_with(signal, other))
            return;
    AUTO_FREE char *title = format("%.200s%s", name, starts_with(name, "timing.") ? ", s" : "");
    Graph *graph = add_graph(sheet, GRAPH_CURVES, title, played);
    add_curve(graph, signal, "actual");
    EACH_OF (MOST_PLOTS, other, signals) {
        if (is_drawn_with(other, signal))
            add_companion(graph, other, signal);
        if (other == signal || is_drawn_with(other, signal)) {
            mark_limits(graph, other);
            mark_decisions(graph, played, other);
        }
    }
    mark_faults(graph, result, false);
    mark_envelope(graph, played, name);
}

static bool is_flat(const json_t *signal)
{
    const json_t *low = json_at(signal, "low"), *high = json_at(signal, "high");
    EACH_JSON (value, low)
        if (!json_equal(value, json_array_get(low, 0)))
            return false;
    return !high || json_equal(low, high);
}

static void explain_plots(const json_t *played, Sheet *sheet)
{
    const json_t *first = json_array_get(json_at(played, "plots.signals"), 0);
    sheet_note(sheet,
               "An upright line marks where a requirement is decided: ✓ it held, ✗ it is broken.%s",
               json_at(first, "high")
                   ? " Each point stands for several steps, and a band reaches from their least to "
                     "their greatest."
                   : "");
    if (figure_at(played, "plots.left_out") > 0)
        sheet_note(sheet, "Signals not drawn: %s. `--trace` writes them all.",
                   sim_exact_at(played, "plots.left_out").text);
    if (json_array_size(json_at(played, "fault_spans")) >= MOST_MARKS ||
        figure_at(played, "envelope.interventions") >
            (double)json_array_size(json_at(played, "interventions")))
        sheet_note(sheet, "There were too many events to mark; the later ones are left out.");
}

void sim_present_signals(const json_t *result, Sheet *sheet)
{
    const json_t *played = json_at(result, "case"), *signals = json_at(played, "plots.signals");
    if (!json_array_size(signals))
        return;
    sheet_heading(sheet, json_at(result, "sweep") ? "Signals in the worst case" : "Signals", true);
    Graph *lanes = add_graph(sheet, GRAPH_LANES, "Faults and interventions", played);
    mark_faults(lanes, result, true);
    mark_envelope(lanes, played, NULL);
    for (int flat_ones = 0; flat_ones < 2; flat_ones++)
        EACH_OF (MOST_PLOTS, signal, signals)
            if (is_flat(signal) == flat_ones)
                draw_signal(sheet, result, signal);
    explain_plots(played, sheet);
}
