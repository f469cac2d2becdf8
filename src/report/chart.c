// Inline SVG. Estimates are placed by percentages, so they fit any width without stretching.
#include "report/page.h"

enum {
    LEFT = 48,
    RIGHT = 372,
    TOP = 12,
    BOTTOM = 150,
    MOST_LABELS = 8,
};

typedef struct {
    const char *name;
    double (*read)(const json_t *step, const char *path);
    const char *path;
} Series;

typedef struct {
    const char *title;
    Series series[3];
    Quantity (*show)(double);
} Plot;

// The least of 1, 2, 4, 6 and 8 times a power of ten that holds `value`.
static double round_up(double value)
{
    static const double steps[] = {1, 2, 4, 6, 8};
    double power = pow(10, floor(log10(value)));
    for (size_t i = 0; i < COUNT(steps); i++)
        if (steps[i] * power >= value)
            return steps[i] * power;
    return 10 * power;
}

static double reach(const Estimate *estimate)
{
    double ends = fmax(fabs(estimate->interval.low), fabs(estimate->interval.high));
    double most = fmax(fmax(ends, fabs(estimate->value)), estimate->allowed.high * 1.25);
    return round_up(fmin(fmax(most, 0.1), 1));
}

void axis_hold_rate(Axis *axis, const Estimate *estimate)
{
    axis->high = fmax(axis->high, reach(estimate));
}

void axis_hold_difference(Axis *axis, const Estimate *estimate)
{
    axis_hold_rate(axis, estimate);
    axis->low = -axis->high;
}

static double place(Axis axis, double value)
{
    return 100 * fmin(fmax((value - axis.low) / (axis.high - axis.low), 0), 1);
}

static Quantity whole_percent(double rate)
{
    Quantity shown;
    snprintf(shown.text, sizeof shown.text, "%.3g%%", rate * 100);
    return shown;
}

void chart_axis(FILE *out, Axis axis)
{
    markup(out,
           "<svg class=\"axis\" aria-hidden=\"true\"><text y=\"13\">%s</text>"
           "<text x=\"50%%\" y=\"13\" text-anchor=\"middle\">%s</text>"
           "<text x=\"100%%\" y=\"13\" text-anchor=\"end\">%s</text></svg>",
           whole_percent(axis.low).text, whole_percent((axis.low + axis.high) / 2).text,
           whole_percent(axis.high).text);
}

static void put_upright(FILE *out, const char *class, double x)
{
    markup(out, "<line class=\"%s\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\"/>", class, x, x);
}

static void put_allowed(FILE *out, Axis axis, Span allowed)
{
    double from = place(axis, allowed.low), to = place(axis, allowed.high);
    markup(out, "<rect class=\"allowed\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"/>", from,
           fmax(to - from, 0));
    put_upright(out, "limit", to);
    if (from > 0)
        put_upright(out, "limit", from);
}

void chart_estimate(FILE *out, Axis axis, const Estimate *estimate)
{
    markup(out, "<svg class=\"estimate %s\" aria-hidden=\"true\">", estimate->tone);
    for (int x = 0; x <= 100; x += 50)
        put_upright(out, "grid", x);
    if (!isnan(estimate->allowed.high))
        put_allowed(out, axis, estimate->allowed);
    if (!isnan(estimate->interval.low) && !isnan(estimate->interval.high))
        markup(out,
               "<line class=\"interval\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>",
               place(axis, estimate->interval.low), place(axis, estimate->interval.high));
    if (!isnan(estimate->value))
        markup(out, "<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"5\"/>", place(axis, estimate->value));
    fputs("</svg>", out);
}

static double step_x(const json_t *steps, size_t index)
{
    return LEFT + (RIGHT - LEFT) * ((double)index + 0.5) / (double)json_array_size(steps);
}

static double value_y(double value, double top)
{
    return BOTTOM - (BOTTOM - TOP) * place((Axis){0, top}, value) / 100;
}

static void put_frame(FILE *out, const Plot *plot, const json_t *steps, double top)
{
    for (int half = 0; half <= 2; half++) {
        double y = value_y(top * half / 2, top);
        markup(out,
               "<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/>"
               "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
               (double)LEFT, y, (double)RIGHT, LEFT - 6.0, y + 4, plot->show(top * half / 2).text);
    }
    EACH_JSON (step, steps)
        if (step_at % ((json_array_size(steps) - 1) / MOST_LABELS + 1) == 0)
            markup(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s/s</text>",
                   step_x(steps, step_at), BOTTOM + 18.0, figure_count(step, "rate").text);
}

// A step with no value breaks the line.
static void put_series(FILE *out, const Series *series, const json_t *steps, double top)
{
    double last_y = NAN;
    EACH_JSON (step, steps) {
        double value = series->read(step, series->path);
        double x = step_x(steps, step_at), y = isnan(value) ? NAN : value_y(value, top);
        if (!isnan(y) && !isnan(last_y))
            markup(out, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>", step_x(steps, step_at - 1), last_y, x,
                   y);
        if (!isnan(y))
            markup(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/>", x, y);
        last_y = y;
    }
}

static void put_plot(FILE *out, const Plot *plot, const json_t *steps)
{
    double top = 0.02;
    markup(out, "<figure><figcaption>%s", plot->title);
    for (size_t i = 0; i < COUNT(plot->series) && plot->series[i].name; i++) {
        markup(out, " <span class=\"key series%zu\">%s</span>", i, plot->series[i].name);
        EACH_JSON (step, steps)
            top = fmax(top, plot->series[i].read(step, plot->series[i].path));
    }
    top = round_up(fmin(top, 1e12));
    markup(out, "</figcaption><svg viewBox=\"0 0 380 176\" role=\"img\" aria-label=\"%s\">",
           plot->title);
    put_frame(out, plot, steps, top);
    for (size_t i = 0; i < COUNT(plot->series) && plot->series[i].name; i++) {
        markup(out, "<g class=\"series%zu\">", i);
        put_series(out, &plot->series[i], steps, top);
        fputs("</g>", out);
    }
    fputs("</svg></figure>", out);
}

static double share_of_cases(const json_t *step, const char *path)
{
    double cases = figure_at(step, "cases");
    return cases > 0 ? figure_at(step, path) / cases : NAN;
}

void chart_load(FILE *out, const json_t *steps)
{
    static const Plot plots[] = {
        {"Latency in ms, by arrival rate",
         {{"p50", figure_at, "latency_ms.p50"},
          {"p95", figure_at, "latency_ms.p95"},
          {"p99", figure_at, "latency_ms.p99"}},
         figure_number},
        {"Outcomes, by arrival rate",
         {{"failures", figure_at, "failure_rate"}, {"errors", share_of_cases, "errors"}},
         whole_percent},
    };
    fputs("<div class=\"plots\">", out);
    for (size_t i = 0; i < COUNT(plots); i++)
        put_plot(out, &plots[i], steps);
    fputs("</div>\n", out);
}
