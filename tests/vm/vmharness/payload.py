"""Pack what one run needs into a tar archive, which the guest unpacks at /."""

import io
import json
import os
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from .host import CHECKOUT, GUEST

FOLDERS = ("tests", "scripts", "examples", "bench", "packaging")
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


def write(disk: IO[bytes], build: Path, command: Sequence[str]) -> None:
    with tarfile.open(fileobj=disk, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name in FOLDERS:
            if (CHECKOUT / name).is_dir():
                tar.add((CHECKOUT / name).resolve(), f"srv/cloche/{name}", filter=publish)
        shipped = [build / name for name in ("plants", "presets", "policies", "suites")]
        for path in [*executables(build), *shipped]:
            tar.add(path, f"srv/cloche/build/{path.relative_to(build)}", filter=publish)
        tar.add(GUEST / "agent.py", "run/cloche-vm/agent.py", filter=publish)
        argv = json.dumps(command).encode()
        entry = tarfile.TarInfo("run/cloche-vm/command.json")
        entry.size = len(argv)
        tar.addfile(entry, io.BytesIO(argv))
    disk.flush()


def executables(build: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(build):
        # Meson keeps objects in TARGET.p and its own probes in meson-private.
        subfolders[:] = [s for s in subfolders if not s.endswith(".p") and s != "meson-private"]
        for path in (Path(folder, name) for name in names):
            if path.suffix != ".o" and path.is_file() and os.access(path, os.X_OK):
                yield path


def publish(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Make an entry root's and world-readable, whatever the host's owner and umask."""
    if Path(entry.name).name in CACHES:
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry
