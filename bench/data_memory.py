"""Peak memory of `cloche data scan` and `mask`, on a file and on one ten times as large."""

import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from evaluation import note_peaks
from measures import Bench

NOTES = ("the parcel came late, and was damp", "asked for a refund", "all is well; no reply needed")


def make_block(ending: str) -> bytes:
    """A megabyte or two of rows, one in ten with an address to find."""
    draw = random.Random(1)
    lines = []
    for index in range(20_000):
        mail, note = f"user{draw.randrange(10**8)}@mailbox.org", draw.choice(NOTES)
        mail = "" if index % 10 else mail
        total = draw.randrange(10**5) / 100
        row = {"order": index, "email": mail, "total": total, "note": note}
        lines.append(f'{index},{mail},{total},"{note}"' if ending == "csv" else json.dumps(row))
    return ("\n".join(lines) + "\n").encode()


def write_input(path: Path, size: int) -> None:
    block = make_block(path.suffix[1:])
    with path.open("wb") as file:
        file.write(b"order,email,total,note\n" if path.suffix == ".csv" else b"")
        while file.tell() < size:
            file.write(block)


def run_once(bench: Bench, words: list[str], expected: int) -> tuple[float, float]:
    """Megabytes resident at the peak, and seconds of CPU. A child's rusage would count this
    process's own memory, so the peak is read from /proc."""
    peaks_kib: dict[int, int] = {}
    before, quiet = os.times(), subprocess.DEVNULL
    command, environment = [bench.cloche, "data", *words], bench.environment("data/state")
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as tool:
        while tool.poll() is None:
            note_peaks(tool.pid, peaks_kib)
            time.sleep(0.005)
    if tool.returncode != expected:
        raise SystemExit(f"exit status {tool.returncode}: {' '.join(command)}")
    after = os.times()
    return sum(peaks_kib.values()) * 1024 / 1e6, sum(after[2:4]) - sum(before[2:4])


def memory(bench: Bench, ending: str) -> None:
    """A megabyte of the larger file for each round: 1 GB by default."""
    peaks: dict[str, list[float]] = {"scan": [], "mask": []}
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        path = Path(folder, f"input.{ending}")
        for size in (bench.rounds * 10**5, bench.rounds * 10**6):
            write_input(path, size)
            megabytes = path.stat().st_size / 1e6
            for name, flags, status in (("scan", ["--json"], 1), ("mask", [], 0)):
                peak, seconds = run_once(bench, [name, str(path), *flags], status)
                peaks[name].append(peak)
                print(
                    f"{name}, {megabytes:.0f} MB of {ending}: peak {peak:.1f} MB resident; "
                    f"{megabytes / seconds:.0f} MB per second of CPU"
                )
    for name, (small, large) in peaks.items():
        print(f"{name}: {large / small:.2f}x the memory for 10x the {ending}")


def csv_memory(bench: Bench) -> None:
    memory(bench, "csv")


def jsonl_memory(bench: Bench) -> None:
    memory(bench, "jsonl")


MEASURES = {"data-memory": csv_memory, "data-memory-jsonl": jsonl_memory}
