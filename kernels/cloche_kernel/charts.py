"""Reads the data back out of a drawn figure, in the form of E2B's Chart."""

from __future__ import annotations

import re
import sys
from typing import Any

from matplotlib import dates  # type: ignore[import-not-found]
from matplotlib.collections import PathCollection  # type: ignore[import-not-found]
from matplotlib.container import BarContainer  # type: ignore[import-not-found]
from matplotlib.patches import Wedge  # type: ignore[import-not-found]

from .plain import MOST_VALUES, TooLarge

UNIT = re.compile(r"\s\(([^()]+)\)\s*$|\[([^\[\]]+)\]\s*$")


class Scale:
    """matplotlib holds dates and categories as numbers. This gives them back."""

    def __init__(self, axis: Any) -> None:
        self.axis = axis
        converter = axis.get_converter() if hasattr(axis, "get_converter") else axis.converter
        self.converter = type(converter).__name__
        self.name = axis.get_scale()
        if "Date" in self.converter or "Period" in self.converter:
            self.name = "datetime"
        elif "Category" in self.converter:
            self.name = "categorical"

    def value(self, number: float) -> object:
        if number != number:
            return None
        if "Period" in self.converter:
            period = sys.modules["pandas"].Period(ordinal=int(number), freq=self.axis.axes.freq)
            return period.to_timestamp()
        if self.name == "datetime":
            return dates.num2date(number).replace(tzinfo=None)
        if self.name == "categorical":
            return self.axis.get_major_formatter()(number) or number
        return number

    def ticks(self) -> list[object]:
        places = [float(place) for place in self.axis.get_majorticklocs()]
        return [self.value(place) if self.name == "datetime" else place for place in places]


def tick_labels(axis: Any) -> list[str]:
    return [label.get_text() for label in axis.get_majorticklabels()]


def label_at(axis: Any, place: float, reach: float) -> str:
    """That of the nearest tick within reach, or else the place itself."""
    ticks = zip(axis.get_majorticklocs(), tick_labels(axis))
    distance, label = min(((abs(tick - place), label) for tick, label in ticks), default=(0, ""))
    return label if label and distance <= reach else f"{place:g}"


def name_of(artist: Any, otherwise: str) -> str:
    label = str(artist.get_label() or "_")
    return otherwise if label.startswith("_") else label


def axis_labels(x_axis: Any, y_axis: Any) -> dict[str, Any]:
    fields = {}
    for letter, axis in (("x", x_axis), ("y", y_axis)):
        label = axis.get_label_text()
        unit = UNIT.search(label)
        fields[f"{letter}_label"] = label or None
        fields[f"{letter}_unit"] = unit and (unit[1] or unit[2])
    return fields


def point_chart(axes: Any, kind: str, noun: str, series: list[tuple[Any, Any]]) -> dict[str, Any]:
    if sum(points.size for _, points in series) > MOST_VALUES:
        raise TooLarge
    across, up = Scale(axes.xaxis), Scale(axes.yaxis)
    chart = {"type": kind, **axis_labels(axes.xaxis, axes.yaxis), "elements": []}
    for letter, scale in (("x", across), ("y", up)):
        chart[f"{letter}_scale"] = scale.name
        chart[f"{letter}_ticks"] = scale.ticks()
        chart[f"{letter}_tick_labels"] = tick_labels(scale.axis)
    for number, (artist, points) in enumerate(series):
        pairs = [(across.value(x), up.value(y)) for x, y in points.tolist() if None not in (x, y)]
        chart["elements"].append({"label": name_of(artist, f"{noun} {number}"), "points": pairs})
    return chart


def line_chart(axes: Any) -> dict[str, Any] | None:
    # Rules such as axhline's are not in the data's coordinates.
    lines = [line for line in axes.lines if line.get_transform() == axes.transData]
    series = [(line, line.get_xydata()) for line in lines if len(line.get_xydata())]
    return point_chart(axes, "line", "Line", series) if series else None


def scatter_chart(axes: Any) -> dict[str, Any] | None:
    clouds = [each for each in axes.collections if isinstance(each, PathCollection)]
    series = [(cloud, cloud.get_offsets()) for cloud in clouds if len(cloud.get_offsets())]
    return point_chart(axes, "scatter", "Group", series) if series else None


def bar_of(bar: Any, axis: Any, is_upright: bool) -> dict[str, Any]:
    start, width = (bar.get_x(), bar.get_width()) if is_upright else (bar.get_y(), bar.get_height())
    middle = start + width / 2
    is_named = Scale(axis).name == "categorical" or "Fixed" in type(axis.major.locator).__name__
    label = label_at(axis, middle, 0.5) if is_named else Scale(axis).value(middle)
    return {
        "label": f"{label:g}" if isinstance(label, float) else label,
        "value": bar.get_height() if is_upright else bar.get_width(),
    }


def bar_chart(axes: Any) -> dict[str, Any] | None:
    groups = [each for each in axes.containers if isinstance(each, BarContainer)]
    if not groups:
        return None
    is_upright = getattr(groups[0], "orientation", None) != "horizontal"
    names, values = (axes.xaxis, axes.yaxis) if is_upright else (axes.yaxis, axes.xaxis)
    elements = [
        {"group": name_of(group, f"Group {number}"), **bar_of(bar, names, is_upright)}
        for number, group in enumerate(groups)
        for bar in group
    ]
    return {"type": "bar", **axis_labels(names, values), "elements": elements}


def pie_chart(axes: Any) -> dict[str, Any] | None:
    elements = [
        {"label": name_of(each, ""), "angle": abs(each.theta2 - each.theta1), "radius": each.r}
        for each in axes.patches
        if isinstance(each, Wedge)
    ]
    return {"type": "pie", "elements": elements} if elements else None


def box_chart(axes: Any) -> dict[str, Any] | None:
    medians = [line for line in axes.lines if hasattr(line, "cloche_box")]
    if not medians:
        return None
    is_upright = medians[0].get_xdata()[0] != medians[0].get_xdata()[-1]
    names, values = (axes.xaxis, axes.yaxis) if is_upright else (axes.yaxis, axes.xaxis)
    elements = [
        {
            "label": label_at(names, line.get_xydata()[:, 0 if is_upright else 1].mean(), 0.5),
            "min": line.cloche_box["whislo"],
            "first_quartile": line.cloche_box["q1"],
            "median": line.cloche_box["med"],
            "third_quartile": line.cloche_box["q3"],
            "max": line.cloche_box["whishi"],
            "outliers": line.cloche_box.get("fliers", []),
        }
        for line in medians
    ]
    return {"type": "box_and_whisker", **axis_labels(names, values), "elements": elements}


def chart_in(axes: Any) -> dict[str, Any]:
    # Lines come last, since they also serve as whiskers, error bars and trends.
    readers = (pie_chart, box_chart, bar_chart, scatter_chart, line_chart)
    charts = (read(axes) for read in readers if axes.name != "3d")
    chart = next(filter(None, charts), {"type": "unknown", "elements": []})
    titles = (axes.get_title(side) for side in ("center", "left", "right"))
    return {**chart, "title": next(filter(None, titles), None)}


def chart_of(figure: Any) -> dict[str, Any] | None:
    drawn = [axes for axes in figure.axes if axes.has_data() and axes.get_label() != "<colorbar>"]
    charts = [chart_in(axes) for axes in drawn]
    title = figure._suptitle.get_text() if figure._suptitle else None
    if len(charts) > 1:
        return {"type": "superchart", "title": title, "elements": charts}
    return {**charts[0], "title": charts[0]["title"] or title} if charts else None
