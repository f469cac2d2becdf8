"""What recording a program costs, and how soon `cloche pause` and `cloche stop` take effect."""

import mmap
import statistics
import subprocess
import time
from collections.abc import Callable

from harness import race, ratio
from measures import Bench

PROCESSES = 200


def delay_until_still(slots: memoryview, act: Callable[[], object]) -> float:
    """In ms, from before the command is spawned until the last instruction of any process."""
    began = time.monotonic_ns()
    act()
    return max(max(slots) - began, 0) / 1e6


def one_round(bench: Bench, nap: int, verb: str) -> float:
    folder = bench.folder("beats")
    file = folder / "slots"
    file.write_bytes(bytes(8 * PROCESSES))
    workload = ["./beat", "slots", str(PROCESSES), str(nap)]

    def cloche(*words: str) -> None:
        subprocess.run(
            [bench.cloche, *words], env=bench.environment(), capture_output=True, check=True
        )

    with (
        file.open("r+b") as opened,
        mmap.mmap(opened.fileno(), 0) as mapped,
        memoryview(mapped).cast("q") as slots,
        subprocess.Popen(
            [bench.cloche, "run", "--changes", "live", "--", *workload],
            cwd=folder,
            env=bench.environment(),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ),
    ):
        while not all(slots):
            time.sleep(0.05)
        delay = delay_until_still(slots, lambda: cloche(verb, "last"))
        cloche("stop", "--all")
    return delay


def step_in(bench: Bench) -> None:
    program = bench.folder("beats") / "beat"
    subprocess.run(["cc", "-O2", "-o", program, bench.scratch / "beat.c"], check=True)
    for load, nap in [("that wake every 5 ms", 5000), ("that never sleep", 0)]:
        for verb in ("pause", "stop"):
            delays = [one_round(bench, nap, verb) for _ in range(max(bench.rounds // 50, 5))]
            print(
                f"{verb}, {PROCESSES} processes {load}: {statistics.median(delays):.1f} ms, "
                f"at worst {max(delays):.1f} ms"
            )


def programs(bench: Bench) -> None:
    count = 500
    loop = ["--", "/bin/sh", "-c", f"for _ in $(seq {count}); do /bin/true; done"]
    recorded = bench.sandboxed("recorded", bench.small_workspace(), *loop)
    unseen = bench.sandboxed("unseen", bench.small_workspace(), "--trace", "off", *loop)
    race([recorded, unseen], max(bench.rounds // 50, 5), 1)
    each = (recorded.median - unseen.median) / count
    print(f"starting programs: {ratio(recorded, unseen)} of --trace off; {each * 1e3:.2f} ms each")


MEASURES = {"programs": programs, "step-in": step_in}
