"""Turns any value into one that JSON can hold, and that the server can read."""

from __future__ import annotations

import math
import sys
from typing import Any

MOST_VALUES = 60_000
MOST_DEPTH = 100


class TooLarge(Exception):
    pass


def is_a(value: object, module: str, name: str) -> bool:
    """As isinstance, without importing the module."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


class Flattener:
    def __init__(self) -> None:
        self.room = MOST_VALUES

    def flatten(self, value: Any, depth: int) -> Any:
        self.room -= 1
        if self.room < 0 or depth > MOST_DEPTH:
            raise TooLarge
        if value is None or isinstance(value, (str, bool)):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if isinstance(value, int):
            return value if -(2**63) <= value < 2**63 else str(value)
        if isinstance(value, dict):
            return {key_text(key): self.flatten(each, depth + 1) for key, each in value.items()}
        if isinstance(value, (list, tuple, set, frozenset)):
            return [self.flatten(each, depth + 1) for each in value]
        return self.flatten(self.simpler(value), depth + 1)

    def simpler(self, value: Any) -> Any:
        if type(value).__name__ in ("NAType", "NaTType"):
            return None
        if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "generic"):
            if value.size > self.room:
                raise TooLarge
            if value.dtype.kind == "f":
                return value.astype(float).tolist()
            return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
        if is_a(value, "datetime", "date") or is_a(value, "datetime", "time"):
            return value.isoformat()
        return str(value)


def key_text(key: object) -> str:
    return str(key).replace("\0", "\ufffd")


def plain(value: object) -> Any:
    """Raises TooLarge, also for a value that contains itself."""
    return Flattener().flatten(value, 0)
