"""Trains learned.py by the cross-entropy method, on a rough model with an honest sensor.

usage: python3 train.py > weights.json
"""

import json
import random
import statistics

from learned import WEIGHTS, act

STEP = 4


def cost(weights: list[float], start: float, setpoint: float) -> float:
    upper = lower = last = start
    total, before = 0.0, 3.0
    for _ in range(150):
        pump = act(weights, lower, lower - last, setpoint)
        total += abs(lower - setpoint) + 0.3 * abs(pump - before)
        last, before, flow = lower, pump, 0.04 * upper**0.5
        upper = min(max(upper + STEP * (0.03 * pump - flow), 0), 10)
        lower = min(max(lower + STEP * (flow - 0.04 * lower**0.5), 0), 10)
    return total


def train() -> list[float]:
    draw = random.Random(1)
    means, spreads = [0.0] * WEIGHTS, [0.5] * WEIGHTS
    for _ in range(60):
        tasks = [(draw.uniform(2, 8), draw.uniform(3, 7)) for _ in range(6)]
        tried = [list(map(draw.gauss, means, spreads)) for _ in range(60)]
        best = sorted(tried, key=lambda weights: sum(cost(weights, *task) for task in tasks))[:10]
        means = [statistics.mean(column) for column in zip(*best, strict=True)]
        spreads = [statistics.stdev(column) + 0.01 for column in zip(*best, strict=True)]
    return [round(weight, 4) for weight in means]


if __name__ == "__main__":
    print(json.dumps(train()))
