"""A small neural network as the controller. train.py made its weights."""

import json
import math
import sys
from pathlib import Path

HIDDEN = 4
WEIGHTS = HIDDEN * 5 + 1


def act(weights: list[float], level: float, rise: float, setpoint: float) -> float:
    features = [(setpoint - level) / 2, rise * 10, (setpoint - 5) / 3, 1]
    total = weights[-1]
    for unit in range(HIDDEN):
        *inward, outward = weights[unit * 5 : unit * 5 + 5]
        total += outward * math.tanh(sum(w * x for w, x in zip(inward, features, strict=True)))
    return 5 + 5 * math.tanh(total)


if __name__ == "__main__":
    weights = json.loads(Path(sys.argv[1]).read_text())
    last = None
    for line in sys.stdin:
        seen = json.loads(line)
        rise = 0 if last is None else seen["level"] - last
        last = seen["level"]
        print(json.dumps({"pump": act(weights, last, rise, seen["setpoint"])}), flush=True)
