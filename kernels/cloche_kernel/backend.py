"""A matplotlib backend for which to show a figure is to make it a result."""

from matplotlib.backend_bases import FigureManagerBase  # type: ignore[import-not-found]
from matplotlib.backends.backend_agg import FigureCanvasAgg  # type: ignore[import-not-found]

from .figures import show_open_figures
from .results import display


class FigureManager(FigureManagerBase):  # type: ignore[misc]
    def show(self) -> None:
        display(self.canvas.figure)


class FigureCanvas(FigureCanvasAgg):  # type: ignore[misc]
    manager_class = FigureManager


def show(*_: object, **__: object) -> None:
    show_open_figures()
