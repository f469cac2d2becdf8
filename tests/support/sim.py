"""Scenarios for `cloche sim`, with a plant and controllers in Python."""

import csv
import json
import math

import pytest

from .host import CHECKOUT, PYTHON

TOOLS = CHECKOUT / ".tools/sim"
needs_tools = pytest.mark.skipif(
    not TOOLS.is_dir(), reason="scripts/test --full installs its peers"
)

# x is the integral of gain * u. `{hook}` runs before each step's answer.
PLANT = """
import json, sys
print(json.dumps({"inputs": ["u"], "outputs": ["x"], "parameters": {"gain": 1, "x0": 0}}))
for line in sys.stdin:
    order, more = json.loads(line), {}
    if "reset" in order:
        given, step = order["reset"], order["step"]
        x = given["x0"]
    else:
        time = order["time"]
        x += given["gain"] * order["inputs"]["u"] * step
        {hook}
    print(json.dumps({"x": x} | more))
"""
# `{law}` sets u from the sensors, which are its variables.
CONTROLLER = """
import json, os, sys, time as clock
for line in sys.stdin:
    globals().update(seen := json.loads(line))
    {law}
    print(json.dumps({"u": u}))
"""


def plant(host, hook="pass", **keys):
    host.write("plant.py", PLANT.replace("{hook}", hook))
    return {"command": [PYTHON, "-S", "plant.py"], **keys}


def controller(host, law, name="control.py", **keys):
    host.write(name, CONTROLLER.replace("{law}", law))
    return {"command": [PYTHON, "-S", name], "sensors": ["x"], **keys}


def scenario(host, name="scenario.yaml", **keys):
    """Writes one of ten steps of a second on the integrator. A key that is None is left out."""
    usual = {"step": 1, "duration": 10, "requirements": {"low": "always x < 1000"}}
    keys = usual | keys | ({} if "plant" in keys else {"plant": plant(host)})
    return host.write(name, json.dumps({k: v for k, v in keys.items() if v is not None}, indent=1))


def simulate(host, *flags, expect=0, **keys):
    return host.json("sim", scenario(host, **keys), *flags, expect=expect)


def read_trace(path):
    """Each column, by name."""
    with open(path) as file:
        rows = list(csv.DictReader(file))
    return {name: [float(row[name] or math.nan) for row in rows] for name in rows[0]}


def traced(host, expect=0, **keys):
    result = simulate(host, "--trace=trace.csv", expect=expect, **keys)
    return result, read_trace(host.workspace / "trace.csv")


def refusal(host, *flags, **keys):
    return host.cloche("sim", scenario(host, **keys), *flags, expect=2).stderr
