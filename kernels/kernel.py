"""Takes the modules of cloche_kernel from stdin, and runs them. Each is compiled on first use."""

from __future__ import annotations

import sys

# Put back later: a json.py in the working folder must not stand in for the kernel's own imports.
if "" in sys.path:
    sys.path.remove("")

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


class Bundle:
    def __init__(self) -> None:
        self.sources: dict[str, bytes] = {}
        while head := sys.stdin.buffer.readline().split():
            name = head[0].decode().replace("/__init__", "")[: -len(".py")].replace("/", ".")
            self.sources[name] = sys.stdin.buffer.read(int(head[1]))

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        return ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"<{name}>", "exec", dont_inherit=True), vars(module))


sys.meta_path.insert(0, Bundle())
import_module("cloche_kernel.cells").serve()
