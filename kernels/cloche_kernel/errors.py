"""An exception as a message, with none of the kernel's frames."""

from __future__ import annotations

from traceback import TracebackException

MOST_TEXT = 1 << 20


def hide_kernel(report: TracebackException) -> None:
    waiting = [report]
    while waiting:
        each = waiting.pop()
        hidden = ("<cloche_kernel", "<frozen importlib")
        each.stack[:] = [frame for frame in each.stack if not frame.filename.startswith(hidden)]
        related = [each.__cause__, each.__context__, *(getattr(each, "exceptions", None) or ())]
        waiting += [other for other in related if other is not None]


def describe(error: BaseException) -> dict[str, object]:
    trace = error.__traceback__
    while trace and not trace.tb_frame.f_code.co_filename.startswith("<cell "):
        trace = trace.tb_next
    try:
        value = str(error)
        report = TracebackException(type(error), error, trace)
        hide_kernel(report)
        text = "".join(report.format())
    except Exception:
        value, text = "the exception cannot be printed", ""
    return {
        "type": "error",
        "name": type(error).__name__,
        "value": value[:MOST_TEXT],
        "traceback": text[-MOST_TEXT:],
    }
