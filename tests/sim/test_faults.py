"""Each fault, on a plant whose output is the time."""

import math
import statistics

import pytest
from support.sim import controller, plant, traced

_ = math.nan


def faulty(user, *faults, **keys):
    """The controller asks for what it sees, and 0 for nothing."""
    echo = controller(user, "u = x or 0")
    clock = plant(user, "x = time + step")
    return traced(user, plant=clock, controller=echo, faults=list(faults), **{"duration": 7} | keys)


@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        ({"kind": "bias", "value": 10}, [0, 1, 2, 13, 14, 15, 6, 7]),
        ({"kind": "drift", "value": 0.5}, [0, 1, 2, 3, 4.5, 6, 6, 7]),
        ({"kind": "freeze"}, [0, 1, 2, 3, 3, 3, 6, 7]),
        ({"kind": "dropout"}, [0, 1, 2, _, _, _, 6, 7]),
        ({"kind": "spoof", "value": "-x"}, [0, 1, 2, -3, -4, -5, 6, 7]),
        ({"kind": "replay", "value": "2s"}, [0, 1, 2, 1, 2, 1, 6, 7]),
        ({"kind": "delay", "value": 2}, [0, 1, 2, 1, 2, 3, 6, 7]),
    ],
)
def test_a_sensors_fault(user, fault, seen):
    result, trace = faulty(user, fault | {"sensor": "x", "from": 3, "until": "6s"})
    assert trace["seen.x"] == pytest.approx(seen, nan_ok=True) and trace["x"] == list(range(8))
    assert result["case"]["fault_spans"] == [{"fault": 0, "from": 3, "until": 6}]


@pytest.mark.parametrize(
    ("fault", "applied"),
    [
        (
            {"kind": "saturate", "actuator": "u", "min": 3.5, "max": 4.5},
            [0, 1, 2, 3.5, 4, 4.5, 6, 7],
        ),
        ({"kind": "stick", "actuator": "u"}, [0, 1, 2, 2, 2, 2, 6, 7]),
        ({"kind": "stick", "actuator": "u", "value": 9}, [0, 1, 2, 9, 9, 9, 6, 7]),
        ({"kind": "delay", "actuator": "u", "value": 1}, [0, 1, 2, 2, 3, 4, 6, 7]),
        ({"kind": "inject", "actuator": "u", "value": -1}, [0, 1, 2, -1, -1, -1, 6, 7]),
        ({"kind": "delay", "network": "commands", "value": 2}, [0, 1, 2, 1, 2, 3, 6, 7]),
        ({"kind": "delay", "network": "sensors", "value": 2}, [0, 1, 2, 1, 2, 3, 6, 7]),
        ({"kind": "loss", "network": "commands"}, [0, 1, 2, 2, 2, 2, 6, 7]),
        ({"kind": "loss", "network": "sensors"}, [0, 1, 2, 2, 2, 2, 6, 7]),
    ],
)
def test_a_fault_on_the_way_to_the_plant(user, fault, applied):
    assert faulty(user, fault | {"from": 3, "until": 6})[1]["u"] == applied


def test_a_condition_starts_a_fault(user):
    bias = {"kind": "bias", "sensor": "x", "value": 10}
    whilst, once = (
        bias | {"when": "mod(x, 3) == 1"},
        bias | {"value": 100, "when": "x > 1", "for": 2},
    )
    result, trace = faulty(user, whilst, once, bias | {"when": "x < 0"})
    assert trace["seen.x"] == [0, 11, 102, 103, 14, 5, 6, 17]
    assert result["case"]["fault_steps"] == [3, 2, 0]


def test_random_faults_have_their_size(user):
    noise, dropout = {"kind": "noise", "value": 2}, {"kind": "dropout", "value": 0.25}
    trace = faulty(
        user,
        noise | {"sensor": "x"},
        dropout | {"sensor": "x"},
        duration=3999,
        requirements={"a": "always x >= 0"},
    )[1]
    errors = [
        seen - x
        for seen, x in zip(trace["seen.x"], trace["x"], strict=True)
        if not math.isnan(seen)
    ]
    assert len(errors) == pytest.approx(3000, abs=100)
    assert statistics.mean(errors) == pytest.approx(0, abs=0.15)
    assert statistics.stdev(errors) == pytest.approx(2, abs=0.1)
