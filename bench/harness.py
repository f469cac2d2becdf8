"""Times commands against each other, interleaved, as one user."""

import os
import random
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Contender:
    name: str
    command: list[str]
    folder: Path
    environment: dict[str, str]
    seconds: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def timings(name: str) -> Contender:
    """One whose seconds the caller measures."""
    return Contender(name, [], Path(), {})


def time_once(contender: Contender) -> float:
    """Spawn to exit. A command that fails would be timed as fast, so that is an error."""
    os.chdir(contender.folder)
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    start = time.perf_counter()
    pid = os.posix_spawn(
        contender.command[0], contender.command, contender.environment, file_actions=quiet
    )
    _, status = os.waitpid(pid, 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{contender.name} failed: {' '.join(contender.command)}")
    return elapsed


def race(contenders: list[Contender], rounds: int, warm_ups: int) -> None:
    """Each round runs every contender once, in a fresh order: the kernel finishes tearing a
    sandbox down after its exit, and that must not always fall on the same successor."""
    order = random.Random(1)
    for index in range(warm_ups + rounds):
        for contender in order.sample(contenders, len(contenders)):
            elapsed = time_once(contender)
            if index >= warm_ups:
                contender.seconds.append(elapsed)


def ratio(top: Contender, bottom: Contender) -> str:
    """The ratio of medians, with a 95% bootstrap interval over the rounds."""
    draw = random.Random(1)
    rounds = range(len(top.seconds))
    ratios = []
    for _ in range(400):
        picked = draw.choices(rounds, k=len(rounds))
        ratios.append(
            statistics.median(top.seconds[i] for i in picked)
            / statistics.median(bottom.seconds[i] for i in picked)
        )
    ratios.sort()
    return f"{top.median / bottom.median:.2f}x ({ratios[10]:.2f} to {ratios[-11]:.2f})"
