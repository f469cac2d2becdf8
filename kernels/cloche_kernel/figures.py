"""matplotlib's figures, as a picture and the data in it."""

from __future__ import annotations

import io
import sys
from contextlib import suppress
from typing import Any

from .charts import chart_of
from .plain import plain
from .results import display, from_bundle


def figure_forms(figure: Any) -> dict[str, Any]:
    """It closes the figure, which would otherwise be shown again at the cell's end."""
    file = io.BytesIO()
    try:
        figure.savefig(file, format="png", bbox_inches="tight")
    finally:
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(figure)
    forms = from_bundle({"image/png": file.getvalue()})
    with suppress(Exception):  # the picture is worth having alone
        forms["chart"] = plain(chart_of(figure))
    return forms


def show_open_figures() -> None:
    pyplot = sys.modules["matplotlib.pyplot"]
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    display(*(figure for figure in figures if len(figure.get_children()) > 1))
