"""Pushes the cart towards the side that the pole is falling to."""

import json
import sys

for line in sys.stdin:
    seen = json.loads(line)
    lean = seen["angle"] + 0.3 * seen["turning"] + 0.03 * seen["place"] + 0.08 * seen["speed"]
    print(json.dumps({"action": int(lean > 0)}))
