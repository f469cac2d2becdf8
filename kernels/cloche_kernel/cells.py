"""Runs one cell after another in a fresh __main__."""

from __future__ import annotations

import ast
import builtins
import importlib
import linecache
import os
import re
import sys
from contextlib import contextmanager
from itertools import count
from types import CodeType, ModuleType
from typing import Any, Callable, Iterator

from .errors import describe
from .libraries import fit_on_import
from .results import display, forms_of, send_result
from .wire import encode, flush_streams, wire

CO_COROUTINE = 0x80


def parse(code: str, filename: str) -> ast.Module:
    try:
        return ast.parse(code, filename)
    except SyntaxError:
        if not re.search(r"(?m)(^|=)[ \t]*[!%]", code):
            raise
    from . import magics

    return magics.parse(code, filename)


def is_silenced(code: str, last: ast.stmt) -> bool:
    line = code.split("\n")[(last.end_lineno or 1) - 1].encode()
    return line[last.end_col_offset :].lstrip().startswith(b";")


def compile_cell(code: str, filename: str) -> tuple[CodeType, CodeType | None]:
    """Its statements, and the last expression if that is to be shown."""
    code = code.replace("\r\n", "\n").replace("\r", "\n")
    linecache.cache[filename] = (len(code), None, [f"{x}\n" for x in code.split("\n")], filename)
    if indent := re.match(r"(?:[ \t]*\n)*([ \t]+)[^\s#]", code):
        code = re.sub(f"(?m)^{indent[1]}", "", code)
        return compile_cell(code, filename)
    tree = parse(code, filename)
    last = tree.body[-1] if tree.body else None
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    shown = None
    if isinstance(last, ast.Expr) and not is_silenced(code, last):
        tree.body.pop()
        shown = compile(ast.Expression(last.value), filename, "eval", flags, dont_inherit=True)
    return compile(tree, filename, "exec", flags, dont_inherit=True), shown


class Interpreter:
    def __init__(self) -> None:
        sys.modules["__main__"] = ModuleType("__main__")  # where pickle looks for classes
        self.names = vars(sys.modules["__main__"])
        self.names["__builtins__"] = builtins
        self.loop: Any = None

    def wait_for(self, coroutine: Any) -> object:
        """The loop lasts, with its tasks, but runs only here, so that asyncio.run works too."""
        import asyncio

        if not self.loop or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            if task.cancel():
                self.loop.run_until_complete(asyncio.wait([task]))

    def evaluate(self, code: CodeType) -> object:
        value = eval(code, self.names)
        return self.wait_for(value) if code.co_flags & CO_COROUTINE else value

    def run(self, code: str, number: int) -> None:
        importlib.invalidate_caches()
        statements, shown = compile_cell(code, f"<cell {number}>")
        self.evaluate(statements)
        value = self.evaluate(shown) if shown else None
        if value is not None:
            builtins._ = value  # type: ignore[attr-defined]
            send_result(forms_of(value), is_main=True)


def show_figures() -> None:
    if "matplotlib.pyplot" in sys.modules:
        from .figures import show_open_figures

        show_open_figures()


def leave_if_forked(error: BaseException | None) -> None:
    if not wire.is_forked():
        return
    code = error.code if isinstance(error, SystemExit) else 1 if error else 0
    if error and not isinstance(error, SystemExit):
        print(describe(error)["traceback"], end="", file=sys.stderr)
    flush_streams()
    os._exit(code & 255 if isinstance(code, int) else int(code is not None))


def attempt(work: Callable[..., None], *arguments: object) -> bytes | None:
    """Yields the error's message, if there is one."""
    try:
        try:
            wire.is_interruptible = True
            work(*arguments)
        finally:
            wire.is_interruptible = False
    except BaseException as error:
        wire.is_interruptible = False  # again, if the interrupt came just before the first
        leave_if_forked(error)
        return encode(describe(error))
    leave_if_forked(None)
    return None


@contextmanager
def variables_set(variables: dict[bytes, bytes]) -> Iterator[None]:
    before = {name: os.environb.get(name) for name in variables}
    os.environb.update(variables)
    yield
    for name, value in before.items():
        os.environb.pop(name, None)
        if value is not None:
            os.environb[name] = value


def leave(code: object = None) -> None:
    """Python's own exit() also closes stdin."""
    raise SystemExit(code)


def prepare() -> None:
    sys.argv[:] = [""]
    sys.path.insert(0, "")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True, write_through=False
        )
    vars(builtins).update(display=display, exit=leave, quit=leave)
    fit_on_import()


def serve() -> None:
    prepare()
    interpreter = Interpreter()
    for number in count(1):
        wire.end_cell()
        variables, code = wire.read_cell()
        with variables_set(variables):
            errors = [attempt(interpreter.run, code, number), attempt(show_figures)]
        if error := errors[0] or errors[1]:
            wire.send(error)
