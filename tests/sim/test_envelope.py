import pytest
from support.servers import events
from support.sim import controller, refusal, simulate, traced

SAFE = {"safe": {"u": 0}}
BACK = {"fallback": {"inputs": {"u": -1}}}


def steps(result):
    return [(step["at"], step["action"], step["by"]) for step in result["case"]["interventions"]]


def test_limits_hold_a_controller_and_an_intruder_but_no_broken_actuator(user):
    faults = [{"kind": "inject", "actuator": "u", "value": -50, "from": 4, "until": 8}]
    faults += [{"kind": "stick", "actuator": "u", "value": 9, "from": 10}]
    envelope = {"limits": {"u": {"min": -1, "max": 5, "rate": 2}}}
    result, trace = traced(
        user, controller=controller(user, "u = 50"), envelope=envelope, faults=faults
    )
    assert trace["u"] == [2, 4, 5, 5, 3, 1, -1, -1, 1, 3, 9] and set(trace["asked.u"]) == {50}
    assert result["case"]["envelope"]["limited_steps"] == 11


def test_a_guard_hands_over_and_back(user):
    guards = [{"when": "x >= 4", "then": "fallback", "release": "x <= 2"}]
    keys = {
        "controller": controller(user, "u = 2"),
        "requirements": {"low": "always x < 5"},
        "duration": 6,
    }
    simulate(user, expect=1, **keys)
    result, trace = traced(user, envelope=BACK | {"guards": guards}, **keys)
    assert trace["x"] == [0, 2, 4, 3, 2, 4, 3] and trace["envelope"] == [0, 0, 1, 1, 0, 1, 1]
    assert [event["action"] for event in events(user, "envelope")] == [
        "fallback",
        "release",
        "fallback",
    ]
    assert steps(result)[0] == (2, "fallback", "guard")


def test_a_stop_is_for_good_and_the_plant_is_still_judged(user):
    envelope = {"guards": [{"when": "x == 2", "then": "stop"}], "safe": {"u": "-time"}}
    keys = {"requirements": {"up": "always x > -5"}, "duration": 4}
    result, trace = traced(
        user, controller=controller(user, "u = 2"), envelope=envelope, expect=0, **keys
    )
    assert trace["x"] == [0, 2, 1, -1, -4] and steps(result) == [(1, "stop", "guard")]


def test_a_guard_that_cannot_be_told_trips(user):
    envelope = SAFE | {"guards": [{"when": "seen.x > 100", "then": "stop"}]}
    faults = [{"kind": "dropout", "sensor": "x", "from": 3}]
    result = simulate(user, controller=controller(user, "u = 1"), envelope=envelope, faults=faults)
    assert steps(result) == [(3, "stop", "guard")]


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ("1 / 0", "ended with exit code 1; its stderr ends: "),
        ("os.kill(os.getpid(), 11)", "ended by signal 11"),
        ("clock.sleep(60)", "fell silent"),
        ("float('nan')", "sent NaN for u"),
        ("None", "sent NaN for u"),
        ("float('inf')", "sent infinity for u"),
        ("'1'", "gave no number for 'u'"),
        ("print('{}')", "left out 'u'"),
        ("[sys.stdout.write('x' * 65536) for _ in range(99)]", "printed a line of over 4 MiB"),
    ],
)
def test_a_controller_that_fails_triggers_it(user, failure, reason):
    timeout = "300ms" if "sleep" in failure else "1m"
    broken = controller(user, f"u = 1 if time < 3 else {failure}", timeout=timeout)
    result, trace = traced(user, controller=broken, envelope=BACK, duration=5, expect=1)
    assert f"at 3 s the controller {reason}" in result["reasons"][0]
    assert trace["u"] == [1, 1, 1, -1, -1, -1] and steps(result) == [(3, "fallback", "watchdog")]


def test_a_failure_can_be_excused_but_only_with_an_envelope(user):
    broken = controller(user, "u = 1 / (3 - time)", **{"may-fail": True})
    assert steps(simulate(user, controller=broken, envelope=SAFE)) == [(3, "stop", "watchdog")]
    bare = simulate(user, controller=broken, expect=1)
    assert "no `safe` inputs" in bare["reasons"][-1] and bare["case"]["rows"] == 4


def test_a_fallback_program_sees_no_fault_and_may_fail_too(user):
    fallback = controller(user, "u = -x / (time < 5)", "fallback.py")
    envelope = SAFE | {"fallback": fallback, "guards": [{"when": "x > 2", "then": "fallback"}]}
    faults = [{"kind": "spoof", "sensor": "x", "value": 0}]
    keys = {"controller": controller(user, "u = 1 - x"), "duration": 6}
    result, trace = traced(user, envelope=envelope, faults=faults, expect=1, **keys)
    assert trace["x"] == [0, 1, 2, 3, 0, 0, 0]
    assert steps(result) == [(3, "fallback", "guard"), (5, "stop", "watchdog")]
    assert "at 5 s the fallback ended" in result["reasons"][0]


def test_safe_inputs_cover_every_actuator(user):
    two = {"command": ["echo", '{"inputs": ["u", "v"], "outputs": ["x"]}']}
    message = refusal(user, plant=two, controller=controller(user, "u = 0"), envelope=SAFE)
    assert "the actuator 'v' is missing" in message


def test_formulas_that_give_no_number_fail_as_a_fallback(user):
    envelope = SAFE | {"fallback": {"inputs": {"u": "sqrt(-x)"}}}
    envelope["guards"] = [{"when": "x > 2", "then": "fallback"}]
    faults = [{"kind": "spoof", "sensor": "x", "value": 0, "from": 5}]
    keys = {"controller": controller(user, "u = 1"), "faults": faults}
    result = simulate(user, envelope=envelope, expect=1, **keys)
    assert steps(result) == [(3, "stop", "watchdog")] and result["case"]["fault_steps"] == [0]
