"""A twin that is calibrated on one trace, and scored on another."""

import json
import math
import random
import signal

import pytest
from support.host import CHECKOUT, wait_until
from support.saved_tables import public
from support.sim import plant, refusal, scenario, simulate

ALONE = {"duration": None, "requirements": None}
FITTED = {
    "calibrate": {"file": "first.csv"},
    "validate": {"file": "second.csv", "settle": 5},
    "fit": {"gain": [0, 10]},
    "state": {"x0": [-10, 10]},
    "max-rmse": {"x": 0.001},
}


def measured(seed, gain=2.5, x0=0.0, rows=30):
    """Rows of the integrator's time, u and x."""
    draw, x, found = random.Random(seed), x0, []
    for time in range(rows):
        found.append((time, u := round(draw.uniform(-1, 1), 3), round(x, 6)))
        x += gain * u
    return found


def as_csv(rows, header="time,u,x"):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def twin_of(host, twin, expect=0, **keys):
    return simulate(host, expect=expect, twin=twin, **ALONE | keys)["twin"]


@pytest.fixture
def rig(user):
    user.write("first.csv", as_csv(measured(1, x0=3)))
    user.write("second.csv", as_csv(measured(2, x0=-4)))
    return user


def test_the_real_tanks_are_predicted_within_the_limit(user):
    user.write("dataBenchmark.csv", public("tanks/dataBenchmark.csv"))
    user.write("twin.yaml", (CHECKOUT / "examples/tanks/twin.yaml").read_text())
    validation = user.json("sim", "twin.yaml")["twin"]["validation"]
    assert (validation["rows"], validation["settle"]) == (974, 50)
    (level,) = validation["signals"]
    assert level["rmse"] <= 0.40 and len(level["plot"]["real"]) <= 300


def test_known_parameters_of_the_tanks_are_recovered(user):
    truth = {"k1": 0.05, "k3": 0.033, "k4": 0.025, "offset": -0.4}
    tanks = {"plant": {"fmu": "tanks", "parameters": truth}, "step": 4}
    loop = {"inputs": {"pump": "3 + sin(time / 40) + sin(time / 170)"}, "duration": 2400}
    simulate(user, "--trace=t.csv", requirements={"wet": "always lower > 0"}, **tanks | loop)
    twin = {
        "calibrate": {"file": "t.csv", "until": "20m"},
        "validate": {"file": "t.csv", "from": "20m", "settle": 4},
        "fit": {"k1": [0.01, 0.2], "k3": [0.0001, 1], "k4": [0.01, 0.2], "offset": [-1, 1]},
        "state": {"upper0": [0, 10], "lower0": [0, 10]},
        "max-rmse": {"level": 1e-5},
        "starts": 1,
    }
    found = twin_of(user, twin, plant={"fmu": "tanks"}, step=4)
    assert found["parameters"] == pytest.approx(truth, rel=1e-6)
    assert found["calibration"]["rows"] == 300
    assert found["validation"]["signals"][0]["plot"]["from"] == 1216


def test_the_loop_gets_the_fitted_parameters_but_not_the_state(rig):
    results = [simulate(rig, twin=FITTED, inputs={"u": 1}, seed=seed) for seed in (1, 2)]
    twin = results[0]["twin"]
    assert twin == results[1]["twin"]
    assert twin["fitted"] == [
        {"name": "gain", "value": 2.5, "low": 0, "high": 10, "at_bound": False}
    ]
    assert twin["validation"]["state"] == pytest.approx({"x0": -4})
    assert results[0]["case"]["robustness"] == 1000 - 25


def test_the_scored_rows_never_set_the_state(rig):
    rows = [(time, u, x + (time >= 5)) for time, u, x in measured(2)]
    rig.write("second.csv", as_csv(rows))
    twin = twin_of(rig, FITTED, expect=1)
    assert twin["validation"]["signals"][0]["bias"] == pytest.approx(-1)
    assert "RMSE of 1, which is over the limit of 0.001" in twin["reasons"][0]


def test_residuals_without_fitting(user):
    user.write("rig.csv", "x\n0\n2\n1\n6\n")
    twin = twin_of(user, {"validate": "rig.csv", "max-rmse": {"x": 2}}, inputs={"u": 1})
    assert twin["validation"]["signals"] == [
        {
            "name": "x",
            "rmse": pytest.approx(math.sqrt(11 / 4)),
            "mae": 5 / 4,
            "max_error": 3,
            "bias": -3 / 4,
            "nrmse": pytest.approx(math.sqrt(11 / 20.75)),
            "max_rmse": 2,
            "plot": {"from": 0, "until": 3, "real": [0, 2, 1, 6], "simulated": [0, 1, 2, 3]},
        }
    ]


@pytest.mark.parametrize("key", ["max-rmse", "validate"])
def test_a_fit_alone_tests_nothing(rig, key):
    twin = {name: value for name, value in FITTED.items() if name != key}
    found = twin_of(rig, twin | {"fit": {"gain": [0, 2]}}, expect=3)
    assert found["reasons"] == [f"the twin was not tested, since it has no `{key}`"]
    assert found["fitted"][0]["at_bound"] and found["parameters"]["gain"] == pytest.approx(2)


def test_a_crash_at_a_trial_point_is_passed_over(rig):
    fragile = plant(rig, "assert given['gain'] < 6", parameters={"gain": 9})
    assert twin_of(rig, FITTED | {"starts": 1}, plant=fragile)["parameters"] == {"gain": 2.5}


@pytest.mark.parametrize(
    "hook, said",
    [("assert time < 9", "exit code 1"), ("x *= 1e9", "diverged"), ("more['done'] = True", "done")],
)
def test_a_plant_that_fails_in_the_scored_run_is_inconclusive(rig, hook, said):
    twin = {"validate": "second.csv", "max-rmse": {"x": 1e300}}
    found = twin_of(rig, twin, expect=3, plant=plant(rig, hook))
    assert said in found["reasons"][0] and "validation" not in found


def test_a_person_can_stop_a_calibration(rig):
    slow = plant(rig, "__import__('time').sleep(1)")
    path = scenario(rig, twin=FITTED, plant=slow, **ALONE)
    process = rig.start([rig.program, "sim", path, "--json"])
    wait_until(
        lambda: any(b'"subject"' in f.read_bytes() for f in rig.state.glob("runs/*/*.jsonl"))
    )
    process.send_signal(signal.SIGINT)
    twin = json.loads(process.communicate()[0])["twin"]
    assert process.returncode == 3 and twin["reasons"] == ["in calibration, a person stopped it"]


SAVED = {
    "excel.csv": "\ufeffRig 7;;\r\n;;\r\nTime;U;X;\r\n0;1,5;0;\r\n1;0,25;1,500;\r\n2;0;1,75;\r\n",
    "wide.txt": "\ufefftime\tu\tx\n0\t1.5\t0\n1.1\t.25\t1.5\n1.95\t0\t1.75\n".encode("utf-16-le"),
    "days.csv": "timestamp,u,x,note\n02/01/2026 23:59:59,1.5,0,7\n03/01/2026 00:00:00,.25,1.5,\n"
    "03/01/2026 00:00:01,0,1.75,ok\n",
    "rows.jsonl": "".join(
        json.dumps({"x": x, "u": u, "time": f"2026-03-01T12:00:0{at}.5Z"}) + "\n"
        for at, (u, x) in enumerate([(1.5, 0), (0.25, 1.5), (0, 1.75)])
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_traces_as_they_are_saved(user, name):
    user.write(name, SAVED[name])
    part = twin_of(user, {"validate": name, "max-rmse": {"x": 0}})["validation"]
    assert part["timed"] and part["signals"][0]["plot"]["real"] == [0, 1.5, 1.75]


@pytest.mark.parametrize(
    "text, said",
    [
        ("time,u,x 0,1,0 1,1,1 4,1,2", "4: there is a gap of 3 s"),
        ("time,u,x 0,1,0 2,1,1 1,1,2", "4: its time is out of order"),
        ("time,u,x 0,1,0 1,1,1 1,1,2", "4: its time is doubled"),
        ("time,u,x 0,1,0 2,1,1 4,1,2", "3: up to here the rows are 2 s apart, but `step` is 1 s"),
        ("time,u,x 0,1,0 1.1,1,1 2.2,1,2 3.3,1,3", "5: up to here the rows are 1.1 s apart"),
        ("time,u,x 0,1,0 soon,1,1", "3: 'soon' in column 'time' is not a time"),
        ("u,x 1,0 1, 1,2", "3: column 'x' has no value"),
        ("u,x 1,0 off,1", "3: 'off' in column 'u' is not a number"),
        ("u;x 1;0 1;1,250", "3: '1,250' in column 'x' is ambiguous"),
        ("v,x 1,0 1,1", "1: nothing drives the input u"),
        ("u,y 1,0 1,1", "1: there is a limit, but no measurement, for x"),
    ],
)
def test_a_flawed_trace_is_named_before_the_run(user, text, said):
    user.write("rig.csv", text.replace(" ", "\n"))
    twin = {"validate": "rig.csv", "max-rmse": {"x": 1}}
    assert f"rig.csv:{said}" in refusal(user, twin=twin, **ALONE)
    assert not list(user.state.glob("runs/*"))


@pytest.mark.parametrize(
    "change, said",
    [
        ({"fit": {"gian": [0, 1]}}, "fit: there is no parameter 'gian'"),
        ({"max-rmse": {"u": 1}}, "there is no output 'u'"),
        ({"calibrate": {"file": "first.csv", "columns": {"y": "x"}}}, "there is no signal 'y'"),
        (
            {"calibrate": {"file": "first.csv", "columns": {"x": "y"}}},
            "first.csv:1: there is no col",
        ),
        ({"validate": "second.csv"}, "say how many, as in `settle: 50`"),
        ({"validate": {"file": "second.csv", "settle": 29}}, "needs 2 beyond the 29 of `settle`"),
        ({"state": {"gain": [0, 1]}}, "under both `fit` and `state`"),
    ],
)
def test_a_wrong_twin_is_refused(rig, change, said):
    assert said in refusal(rig, twin=FITTED | change, **ALONE)


def test_a_fitted_parameter_cannot_also_be_set(rig):
    assert "would not run on the calibrated" in refusal(rig, "--set=gain=1", twin=FITTED, **ALONE)


LONG = measured(1, rows=90)
RENAMED = [(x, u) for _, u, x in measured(3)[:9] + LONG[20:40] + measured(4)]


@pytest.mark.parametrize(
    "copy, part, line",
    [
        (as_csv(LONG), {"from": 59}, 61),
        (as_csv(LONG[30:40]), {}, 2),
        (as_csv(LONG[56:]), {}, 2),
        (as_csv(RENAMED, "X,U").replace(",", "\t"), {}, 11),
    ],
    ids=["one row", "within", "at the end", "among others"],
)
def test_a_validation_on_the_calibrations_data_is_refused(user, copy, part, line):
    user.write("rig.csv", as_csv(LONG))
    user.write("copy.csv", copy)
    parts = {
        "calibrate": {"file": "rig.csv", "until": 60},
        "validate": {"file": "copy.csv", "settle": 2, **part},
    }
    said = refusal(user, twin=FITTED | parts, **ALONE)
    assert f"copy.csv:{line}: from here the validation shares data" in said


def test_two_records_may_both_rest(user):
    for name, seed in (("first.csv", 1), ("second.csv", 2)):
        user.write(name, as_csv([(0, 0)] * 40 + [row[1:] for row in measured(seed)], "u,x"))
    assert twin_of(user, FITTED | {"starts": 1})["parameters"] == {"gain": 2.5}
