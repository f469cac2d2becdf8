// Charts, as SVG. The numbers of each are also in words, beside it or in its label.
import { h } from "./dom.js";
import { interval, moment, percent } from "./format.js";
import { toneOf } from "./parts.js";

const GRADES = ["absent", "weak", "moderate", "strong"];

export function scaleFor(suites) {
  const highest = Math.max(
    ...suites.flatMap((each) => [each.interval?.[1] ?? 0, each.max_failure_rate ?? 0]),
    0,
  );
  return [0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8].find((top) => top > highest * 1.05) ?? 1;
}

export function intervalBar({ rate, interval: range, max_failure_rate: limit, verdict }, top) {
  if (!range) return null;
  const x = (value) => `${2 + (96 * value) / top}%`;
  const label = `${interval(range)}${limit == null ? "" : `, against a limit of ${percent(limit)}`}`;
  return h(
    "svg.interval",
    { class: toneOf(verdict), role: "img", "aria-label": label },
    h("line.grid", { x1: x(0), x2: x(top), y1: 9, y2: 9 }),
    h("line.range", { x1: x(range[0]), x2: x(range[1]), y1: 9, y2: 9 }),
    limit != null && h("line.limit", { x1: x(limit), x2: x(limit), y1: 0, y2: 18 }),
    h("circle", { cx: x(rate), cy: 9, r: 3.5 }),
  );
}

// Each point is a suite's result, with its evaluation's `id` and `started`; the oldest is first.
export function trendChart(label, points) {
  const [left, right, high, low] = [40, 412, 10, 116];
  const top = scaleFor(points);
  const step = (right - left) / points.length;
  const x = (index) => left + step * (index + 0.5);
  const y = (rate) => low - ((low - high) * rate) / top;
  const limits = points.map(({ max_failure_rate: limit }, index) =>
    limit == null ? "" : `M${left + step * index} ${y(limit)}h${step}`,
  );
  const mark = (point, index) =>
    h(
      "a",
      { href: `#/evaluations/${point.id}`, class: toneOf(point.verdict), tabindex: -1 },
      h(
        "title",
        `${moment(point.started)}: ${percent(point.rate)} (${interval(point.interval)}), ${point.verdict}`,
      ),
      h("line.range", {
        x1: x(index),
        x2: x(index),
        y1: y(point.interval[0]),
        y2: y(point.interval[1]),
      }),
      h("circle", { cx: x(index), cy: y(point.rate), r: 3.5 }),
    );
  const date = (point) => moment(point.started).slice(5, 16);
  return h(
    "svg.trend",
    { viewBox: "0 0 420 138", role: "group", "aria-label": label },
    [0, top / 2, top].map((rate) => [
      h("line.grid", { x1: left, x2: right, y1: y(rate), y2: y(rate) }),
      h("text", { x: left - 6, y: y(rate) + 3, "text-anchor": "end" }, percent(rate)),
    ]),
    h("path.limit", { d: limits.join("") }),
    h("polyline", {
      points: points.map((point, index) => `${x(index)},${y(point.rate)}`).join(" "),
    }),
    points.map(mark),
    h("text", { x: left, y: 134 }, date(points[0])),
    points.length > 1 && h("text", { x: right, y: 134, "text-anchor": "end" }, date(points.at(-1))),
  );
}

export function sparkline(values) {
  if (values.length < 2) return null;
  const top = Math.max(...values) || 1;
  const points = values.map(
    (value, index) => `${(100 * index) / (values.length - 1)},${19 - (17 * value) / top}`,
  );
  return h(
    "svg.spark",
    { viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" },
    h("polygon", { points: `0,20 ${points.join(" ")} 100,20` }),
    h("polyline", { points: points.join(" ") }),
  );
}

export function gradeMeter(grade) {
  const steps = [1, 2, 3].map((step) => h("i", { class: step <= GRADES.indexOf(grade) && "lit" }));
  return grade && h("span.grade", { class: toneOf(grade) }, steps, grade);
}
