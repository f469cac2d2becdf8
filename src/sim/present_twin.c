// The model against reality: a twin's fit and residuals, and whether verdicts transfer.
#include "base/text.h"
#include "report/graph.h"
#include "sim/present.h"

static const struct {
    const char *key, *title;
} parts[] = {
    {"calibration", "Calibration"},
    {"validation", "Validation"},
    {"follow", "Live telemetry"},
};

static void present_fitted(const json_t *fitted, Sheet *sheet)
{
    bool is_any_at_bound = false;
    sheet_table(sheet, "~parameter|>fitted|>low|>high", NULL);
    EACH_OF (MOST_ROWS, one, fitted) {
        bool is_at_bound = json_is_true(json_at(one, "at_bound"));
        is_any_at_bound |= is_at_bound;
        sheet_row(sheet, is_at_bound ? TONE_UNSURE : TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(one, "name"));
        sheet_cell(sheet, "%s", sim_number_at(one, "value").text);
        if (is_at_bound)
            sheet_tag(sheet, "at a bound");
        sheet_cell(sheet, "%s", sim_number_at(one, "low").text);
        sheet_cell(sheet, "%s", sim_number_at(one, "high").text);
    }
    sim_note_rest(sheet, fitted, MOST_ROWS);
    if (is_any_at_bound)
        sheet_callout(sheet, TONE_UNSURE,
                      "A value at a bound may have its best fit beyond it, or make up for "
                      "something that the model lacks.");
}

static void present_residuals(const json_t *part, Sheet *sheet)
{
    static const char *const keys[] = {"rmse", "max_rmse", "nrmse", "mae", "max_error", "bias"};
    sheet_table(sheet, "~signal|>RMSE|>its limit|>NRMSE|>MAE|>largest|>bias", NULL);
    EACH_OF (MOST_ROWS, signal, json_at(part, "signals")) {
        bool is_over = figure_at(signal, "rmse") > figure_at(signal, "max_rmse");
        sheet_row(sheet, is_over ? TONE_BAD : TONE_PLAIN);
        sheet_cell(sheet, "%s", json_text_at(signal, "name"));
        if (is_over)
            sheet_tag(sheet, "over its limit");
        for (size_t i = 0; i < COUNT(keys); i++)
            sheet_cell(sheet, "%s", sim_number_at(signal, keys[i]).text);
    }
    sim_note_rest(sheet, json_at(part, "signals"), MOST_ROWS);
}

static void present_divergences(const json_t *part, Sheet *sheet)
{
    const json_t *divergences = json_at(part, "divergences");
    double count = fmax(figure_at(part, "divergence_count"), (double)json_array_size(divergences));
    if (json_is_array(divergences) && !json_array_size(divergences))
        sheet_note(sheet, "No divergence was found.");
    sheet_table(sheet, "~diverged|>from|>until|>largest error", NULL);
    EACH_OF (MOST_LISTED, one, divergences) {
        sheet_row(sheet, TONE_BAD);
        sheet_cell(sheet, "%s", json_text_at(one, "signal"));
        sheet_cell(sheet, "%s", sim_seconds(figure_at(one, "from")).text);
        sheet_cell(sheet, "%s", sim_seconds(figure_at(one, "until")).text);
        sheet_cell(sheet, "%s", sim_number_at(one, "max_error").text);
    }
    if (count > MOST_LISTED)
        sheet_note(sheet, "And %.15g more.", count - MOST_LISTED);
}

static json_t *residuals_of(const json_t *plot)
{
    json_t *residuals = json_array();
    EACH_JSON (real, json_at(plot, "real")) {
        double error =
            figure_of(json_array_get(json_at(plot, "simulated"), real_at)) - figure_of(real);
        json_array_append_new(residuals, isfinite(error) ? json_real(error) : json_null());
    }
    return residuals;
}

static Graph *add_graph(Sheet *sheet, GraphKind kind, const json_t *part, const json_t *signal)
{
    const char *name = json_text_at(signal, "name");
    AUTO_FREE char *title =
        format("%.100s%s", name, kind == GRAPH_RESIDUALS ? ", simulated minus real" : "");
    Graph *graph = sheet_graph(sheet, kind, title, "time, s", figure_at(signal, "plot.from"),
                               figure_at(signal, "plot.until"));
    EACH_OF (MOST_DRAWN, one, json_at(part, "divergences"))
        if (sim_says(one, "signal", name))
            graph_stretch(graph, STRETCH_SHADED, "", figure_at(one, "from"),
                          figure_at(one, "until"));
    return graph;
}

static void draw_signal(const json_t *part, const json_t *signal, Sheet *sheet)
{
    const json_t *plot = json_at(signal, "plot");
    AUTO_JSON json_t *residuals = residuals_of(plot);
    if (!json_array_size(residuals))
        return;
    Graph *graph = add_graph(sheet, GRAPH_CURVES, part, signal);
    graph_curve(graph, "simulated", json_at(plot, "simulated"), NULL, false);
    graph_curve(graph, "real", json_at(plot, "real"), NULL, false);
    graph = add_graph(sheet, GRAPH_RESIDUALS, part, signal);
    graph_curve(graph, "residual", residuals, NULL, false);
    graph_bound(graph, BOUND_REQUIRED, "allowed", figure_at(signal, "max_error_allowed"));
    graph_bound(graph, BOUND_REQUIRED, "allowed", -figure_at(signal, "max_error_allowed"));
}

static void present_part(const json_t *part, const char *title, Sheet *sheet)
{
    AUTO_FREE char *settling =
        format(", after %s to set the state", sim_exact_at(part, "settle").text);
    AUTO_FREE char *state = sim_tell_values(json_at(part, "state"));
    size_t points =
        json_array_size(json_at(json_array_get(json_at(part, "signals"), 0), "plot.real"));
    sheet_heading(sheet, title, false);
    sheet_note(sheet, "%s row%s of %.200s%s.", sim_exact_at(part, "rows").text,
               sim_plural_at(part, "rows"), json_text_at(part, "file"),
               figure_at(part, "settle") > 0 ? settling : "");
    if (*state)
        sheet_aside(sheet, "It started from %s.", state);
    if (json_array_size(json_at(part, "divergences")))
        sheet_aside(sheet, "Shade marks a divergence.");
    if (points && figure_at(part, "rows") > (double)points)
        sheet_aside(sheet, "Each plotted point is the worst of several rows.");
    present_residuals(part, sheet);
    present_divergences(part, sheet);
    EACH_OF (MOST_PLOTS, signal, json_at(part, "signals"))
        draw_signal(part, signal, sheet);
}

void sim_present_twin(const json_t *twin, Sheet *sheet)
{
    if (json_array_size(json_at(twin, "fitted"))) {
        sheet_heading(sheet, "Twin", false);
        present_fitted(json_at(twin, "fitted"), sheet);
    }
    for (size_t i = 0; i < COUNT(parts); i++)
        if (json_is_object(json_at(twin, parts[i].key)))
            present_part(json_at(twin, parts[i].key), parts[i].title, sheet);
    if (json_at(twin, "calibration") && !json_at(twin, "validation"))
        sheet_callout(sheet, TONE_UNSURE,
                      "The twin has no validation. Residuals on the data that it was fitted to "
                      "flatter it.");
}

static void list_disagreements(const json_t *rows, Sheet *sheet)
{
    size_t listed = 0;
    sheet_table(sheet, "~disagreed at|>real|>simulated|>real margin|>simulated margin", NULL);
    EACH_OF (MOST_DRAWN, row, rows) {
        if (sim_says(row, "real", json_text_at(row, "simulated")) || listed++ >= MOST_LISTED)
            continue;
        sheet_row(sheet, sim_says(row, "simulated", "pass") ? TONE_BAD : TONE_PLAIN);
        sheet_cell(sheet, "line %s", sim_exact_at(row, "line").text);
        sheet_cell(sheet, "%.20s", json_text_at(row, "real"));
        sheet_cell(sheet, "%.20s", json_text_at(row, "simulated"));
        sheet_cell(sheet, "%s", sim_number_at(row, "real_margin").text);
        sheet_cell(sheet, "%s", sim_number_at(row, "simulated_margin").text);
    }
    if (listed > MOST_LISTED)
        sheet_note(sheet, "And more, in result.json.");
}

void sim_present_transfer(const json_t *transfer, Sheet *sheet)
{
    double limit = figure_at(transfer, "max_disagreement");
    sheet_heading(sheet, "Transfer", false);
    sheet_note(sheet, "Simulation and reality agreed on %s of %s pairs from %.200s.",
               sim_exact_at(transfer, "agreed").text, sim_exact_at(transfer, "pairs").text,
               json_text_at(transfer, "file"));
    sheet_note(sheet, "Disagreement: %s (95%% interval %s)%s%s.",
               figure_percent(figure_at(transfer, "disagreement")).text,
               figure_span(span_of(json_at(transfer, "interval"))).text,
               isnan(limit) ? "" : ", against a limit of ",
               isnan(limit) ? "" : figure_percent(limit).text);
    sheet_item(sheet, figure_at(transfer, "false_passes") > 0 ? TONE_BAD : TONE_PLAIN,
               "%s passed in simulation and failed in reality, of %s real failure%s",
               sim_exact_at(transfer, "false_passes").text,
               sim_exact_at(transfer, "real_failures").text,
               sim_plural_at(transfer, "real_failures"));
    sheet_item(sheet, TONE_PLAIN, "%s failed in simulation and passed in reality",
               sim_exact_at(transfer, "false_failures").text);
    if (figure_at(transfer, "unscored") > 0)
        sheet_item(sheet, TONE_UNSURE, "%s had no verdict",
                   sim_exact_at(transfer, "unscored").text);
    if (!isnan(figure_at(transfer, "correlation")))
        sheet_item(sheet, TONE_PLAIN, "their margins have a correlation of %.2f",
                   figure_at(transfer, "correlation"));
    list_disagreements(json_at(transfer, "rows"), sheet);
    if (*json_text_at(transfer, "caveat"))
        sheet_callout(sheet, TONE_UNSURE, "Note: %s.", json_text_at(transfer, "caveat"));
}
