"""Fits libraries to the kernel at the moment that a cell imports them."""

from __future__ import annotations

import functools
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from .results import display


def choose_backend(matplotlib: Any) -> None:
    """Not through MPLBACKEND, which child processes would inherit and fail on."""
    if not os.environ.get("MPLBACKEND") and matplotlib.__version_info__ >= (3, 6):
        matplotlib.rcParams["backend"] = "module://cloche_kernel.backend"


def remember_boxes(module: Any) -> None:
    """A box plot is drawn as loose lines, so each median's line is given its figures."""
    draw = module.Axes.bxp

    @functools.wraps(draw)
    def bxp(axes: Any, bxpstats: Any, *arguments: Any, **options: Any) -> Any:
        artists = draw(axes, bxpstats, *arguments, **options)
        for line, figures in zip(artists["medians"], bxpstats):
            line.cloche_box = figures
        return artists

    module.Axes.bxp = bxp


def show_pictures(module: Any) -> None:
    module.Image.show = lambda image, *_, **__: display(image)


def replace_display(module: Any) -> None:
    if "display" in vars(module):
        module.display = display


FITTINGS = {
    "matplotlib": choose_backend,
    "matplotlib.axes": remember_boxes,
    "PIL.Image": show_pictures,
    "IPython.core.display": replace_display,
    "IPython.core.display_functions": replace_display,
}


class FittingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        with suppress(Exception):  # a version that differs still works, unfitted
            FITTINGS[self.name](module)


class FittingFinder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in FITTINGS else None
        if not spec or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = FittingLoader(name, spec.loader.path)
        return spec


def fit_on_import() -> None:
    sys.meta_path.insert(0, FittingFinder())
