"""The lines of a notebook that are not Python: `!command`, `%magic` and `%%magic`."""

from __future__ import annotations

import ast
import os
import re
import shlex
import subprocess
import sys

from .wire import flush_streams

LINE = re.compile(r"(\s*)(?:([A-Za-z_][\w.]*\s*=\s*)(?=!))?([!%])(.*)", re.DOTALL)
HERE = "__import__('cloche_kernel.magics').magics"
IGNORED = ("matplotlib", "config", "load_ext", "reload_ext", "autoreload", "capture", "time")


class UsageError(Exception):
    pass


def shell(command: str, captures: bool = False) -> list[str] | None:
    flush_streams()
    program = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    done = subprocess.run([program, "-c", command], stdout=subprocess.PIPE if captures else None)
    return done.stdout.decode(errors="replace").splitlines() if captures else None


def path_in(text: str) -> str:
    return os.path.expanduser(text.strip().strip("'\""))


def line_magic(name: str, rest: str) -> str | None:
    if name == "pip":
        shell(f"{shlex.quote(sys.executable)} -m pip {rest}")
        add_user_packages()
    elif name == "cd":
        os.chdir(path_in(rest or "~"))
    elif name == "pwd":
        return os.getcwd()
    elif name == "env" and rest:
        variable, *value = re.split(r"\s*=\s*|\s+", rest, maxsplit=1)
        if not value:
            return os.environ[variable]
        os.environ[variable] = value[0]
    elif name not in IGNORED:
        raise UsageError(f"%{name} is not supported; there are %cd, %env, %pip and %pwd")
    return None


def add_user_packages() -> None:
    """Python looks for that folder only as it starts, which may be before pip has made it."""
    import site

    folder = site.getusersitepackages()
    if site.ENABLE_USER_SITE and folder not in sys.path and os.path.isdir(folder):
        site.addsitedir(folder)


def cell_magic(name: str, rest: str, body: str) -> None:
    if name in ("bash", "sh"):
        flush_streams()
        if status := subprocess.run([name, "-c", body]).returncode:
            raise subprocess.CalledProcessError(status, name)
    elif name == "writefile":
        appends = rest.startswith("-a ")
        path = path_in(rest[3:] if appends else rest)
        with open(path, "a" if appends else "w", encoding="utf-8") as file:
            file.write(body)
    else:
        raise UsageError(f"%%{name} is not supported; there are %%bash, %%sh and %%writefile")


def as_python(line: str) -> str | None:
    match = LINE.fullmatch(line)
    if not match:
        return None
    indent, target, sign, text = match.groups()
    if sign == "!":
        return f"{indent}{target or ''}{HERE}.shell({text!r}, {bool(target)})"
    name, _, rest = text.strip().partition(" ")
    if name == "time":
        return indent + rest.strip()
    return f"{indent}{HERE}.line_magic({name!r}, {rest.strip()!r})"


def translate_line(lines: list[str], at: int) -> bool:
    """Lines keep their numbers."""
    last = at
    while last + 1 < len(lines) and lines[last].endswith("\\"):
        last += 1
    python = as_python("\n".join(lines[at : last + 1]))
    if python is not None:
        lines[at : last + 1] = [python] + [""] * (last - at)
    return python is not None


def parse(code: str, filename: str) -> ast.Module:
    """Only a line that Python refuses is translated, so one within a string is left alone."""
    lines = code.split("\n")
    if code.lstrip().startswith("%%"):
        head, _, body = code.lstrip().partition("\n")
        name, _, rest = head[2:].strip().partition(" ")
        if name not in IGNORED:
            return ast.parse(f"{HERE}.cell_magic({name!r}, {rest.strip()!r}, {body!r})")
        lines[next(at for at, line in enumerate(lines) if line.strip())] = ""
    while True:
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            at = (error.lineno or 0) - 1
            if not 0 <= at < len(lines) or not translate_line(lines, at):
                raise
