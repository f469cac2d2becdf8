"""FMUs as plants: the two that cloche ships, and one that does as a test says."""

import io
import json
import math
import platform
import stat
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
from pytest import approx
from support.host import BUILD, need
from support.sim import refusal, simulate, traced

BOTH = pytest.mark.parametrize("major", [2, 3])
TROUBLES = ["none", "crashes", "hangs", "diverges", "errs", "discards", "exits", "ends", "chatters"]
XML = "modelDescription.xml"
BINARY = f"binaries/{platform.machine()}-linux/puppet.so"
ANYTHING = {"any": "always time >= 0"}
MIRROR = 100


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    need("gcc")
    made = tmp_path_factory.mktemp("puppet") / "puppet.so"
    source = Path(__file__).parent / "fmus/puppet.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", made, source], check=True)
    return made.read_bytes()


def variable(major, name, reference, causality, kind=None, start=None, more="", inside=""):
    head = f'name="{name}" valueReference="{reference}" causality="{causality}" {more}'
    start = "" if start is None else f'start="{start}"'
    if major == 2:
        return f"<ScalarVariable {head}><{kind or 'Real'} {start}/></ScalarVariable>"
    return f"<{kind or 'Float64'} {head} {start}>{inside}</{kind or 'Float64'}>"


def description(major=3, *more):
    variables = [
        variable(major, "clock", 0, "output"),
        variable(major, "trouble", 1, "parameter", start=0),
        variable(major, "when", 2, "parameter", start=0),
        variable(major, "found", 3, "output"),
        variable(major, "living", 4, "local"),
        *more,
    ]
    return "\n".join(
        [
            f'<fmiModelDescription fmiVersion="{major}.0" modelName="puppet">',
            '<CoSimulation modelIdentifier="puppet"/>',
            "<ModelVariables>",
            *variables,
            "</ModelVariables></fmiModelDescription>",
        ]
    )


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as fmu:
        for name, contents in files.items():
            if contents is not None:
                fmu.writestr(name, contents)
    return out.getvalue()


@pytest.fixture
def puppet(user, binary):
    """Writes the FMU, and yields the keys of a scenario on it."""

    def write(xml=None, files=None, **plant):
        user.write("p.fmu", zipped({XML: xml or description(), BINARY: binary} | (files or {})))
        return {"plant": {"fmu": "p.fmu", **plant}, "requirements": ANYTHING}

    return write


def shipped(user, name, inputs, step, duration, **parameters):
    plant = {"fmu": name, "parameters": parameters}
    keys = {"inputs": inputs, "step": step, "duration": duration, "requirements": ANYTHING}
    return traced(user, plant=plant, **keys)


def test_a_tank_drains_by_torricellis_law(user):
    _, trace = shipped(user, "tanks", {}, 5, 200, k2=0, k3=0.05, upper0=9, lower0=4, offset=0.5)
    for name, root, outflow in ("upper", 3, 0.04), ("lower", 2, 0.05):
        expected = [max(root - outflow * time / 2, 0) ** 2 for time in trace["time"]]
        assert trace[name] == approx(expected, abs=1e-4)
    assert trace["level"] == [lower + 0.5 for lower in trace["lower"]]


def test_three_volts_hold_the_tanks_near_half_and_ten_overflow_them(user):
    _, held = shipped(user, "tanks", {"pump": 3}, 100, 3000)
    assert held["lower"][-1] == approx((0.03 * 3 / 0.04) ** 2) and held["spilled"][-1] == 0
    _, full = shipped(user, "tanks", {"pump": 12}, 100, 600, k5=0.5, gain=1.2)
    assert (full["upper"][-1], full["lower"][-1], full["level"][-1]) == (10, 10, 10)
    overflow = 0.03 * 10 - 0.04 * math.sqrt(10)
    assert full["spilled"][-1] - full["spilled"][-2] == approx(100 * 0.5 * overflow)


def test_the_follower_lags_behind_its_limited_command(user):
    _, trace = shipped(user, "following", {"accel": 9}, 0.5, 4, lag=0.5, max_accel=2)
    for row, time in enumerate(trace["time"]):
        reached = 1 - math.exp(-time / 0.5)
        assert trace["acceleration"][row] == approx(2 * reached)
        assert trace["closing"][row] == approx(2 * (time - 0.5 * reached))
        assert trace["gap"][row] == approx(40 - (time**2 - time + 0.5 * reached), abs=1e-4)


def test_cars_stop_without_reversing_and_the_gap_goes_negative(user):
    _, trace = shipped(
        user, "following", {"accel": -20, "lead_accel": -9}, 1, 9, lag=0, max_brake=4
    )
    assert trace["gap"][-1] == approx(40 + 25**2 / 18 - 25**2 / 8) and trace["gap"][-1] < 0
    assert [trace[name][-1] for name in ("speed", "lead_speed", "acceleration")] == [0, 0, 0]


@pytest.mark.parametrize(
    "name, inputs, output, long, short",
    [("tanks", {"pump": 6}, "lower", 20, 1), ("following", {"accel": -1}, "gap", 2, 0.02)],
)
def test_a_run_repeats_and_does_not_hang_on_the_step(user, name, inputs, output, long, short):
    (first, coarse), (second, _), (_, fine) = (
        shipped(user, name, inputs, step, 5 * long) for step in (long, long, short)
    )
    assert first["trace_digest"] == second["trace_digest"]
    assert coarse[output] == approx(fine[output][:: round(long / short)], rel=1e-12)


def test_a_plant_refuses_a_parameter_out_of_its_range(user):
    plant = {"fmu": "following", "parameters": {"lag": -1}}
    result = simulate(user, plant=plant, requirements=ANYTHING, expect=None)
    assert result["verdict"] == "inconclusive"
    assert "lag must be a number from 0" in str(result["reasons"])


def test_the_shipped_fmus_hold_no_time_and_no_path_of_the_build():
    for name in ("tanks", "following"):
        with zipfile.ZipFile(BUILD / f"plants/{name}.fmu") as fmu:
            assert {entry.date_time for entry in fmu.infolist()} == {(1980, 1, 1, 0, 0, 0)}
            assert not any(bytes(BUILD) in fmu.read(entry) for entry in fmu.infolist())


# What is given, and what the type makes of it.
WHOLE = {"Int8": (-300, -128), "UInt8": (300, 255), "Int16": (-2.6, -3), "UInt16": (-5, 0)}
WHOLE |= {
    "Int32": (-7e4, -7e4),
    "UInt32": (4e9, 4e9),
    "Int64": (-5e12, -5e12),
    "UInt64": (6e12, 6e12),
}
TYPES = {
    2: {"Real": (0.1, 0.1), "Integer": (-3e9, -(2**31)), "Boolean": (1, 1), "Enumeration": (2, 2)},
    3: WHOLE | {"Float32": (2**24 + 1, 2**24), "Boolean": (7, 1), "Enumeration": (5e9, 5e9)},
}


@BOTH
def test_every_type_goes_in_and_comes_out(user, puppet, major):
    variables, inputs, expected = [], {}, {}
    for place, (kind, (given, kept)) in enumerate(TYPES[major].items()):
        for name, reference, value, result in ("a", 10, given, kept), ("b", 30, 0, 0):
            name, reference = f"{kind}_{name}", reference + place
            variables.append(variable(major, f"to_{name}", reference, "input", kind, 1))
            variables.append(variable(major, name, MIRROR + reference, "output", kind))
            inputs[f"to_{name}"], expected[name] = value, result
    _, trace = traced(user, inputs=inputs, **puppet(description(major, *variables)))
    assert {name: trace[name][-1] for name in expected} == expected


def test_arrays_have_a_signal_for_each_element(user, puppet):
    row, square = '<Dimension start="4"/>', '<Dimension valueReference="9"/>' * 2
    xml = description(
        3,
        variable(3, "n", 9, "structuralParameter", "UInt64", 2),
        variable(3, "u", 50, "input", start=7, inside=row),
        variable(3, "y", MIRROR + 50, "output", inside=row),
        variable(3, "k", 51, "parameter", "Int16", "1 2 3 4", inside=square),
        variable(3, "m", MIRROR + 51, "local", "Int16", inside=square + '<Alias name="also"/>'),
    )
    keys = puppet(xml, parameters={"k[2,1]": 30}, expose=["m", "also[1,2]"])
    _, trace = traced(user, inputs={"u[2]": 5}, **keys)
    last = {name: column[-1] for name, column in trace.items()}
    assert [last[f"y[{i}]"] for i in (1, 2, 3, 4)] == [7, 5, 7, 7]
    assert [last[f"m[{i},{j}]"] for i in (1, 2) for j in (1, 2)] == [1, 2, 30, 4]
    assert last["also[1,2]"] == 2 and "also[1,1]" not in last


def run_bare(user, *requests):
    """cloche-fmu with no sandbox: its hello, and the words that it answers."""
    words = struct.pack(f"{len(requests)}d", *requests)
    out = user.call([user.program.parent / "cloche-fmu", "p.fmu"], input=words, text=False).stdout
    hello, _, answers = out.partition(b"\n")
    return json.loads(hello), struct.unpack(f"{len(answers) // 8}d", answers)


@BOTH
def test_which_variables_are_offered(user, puppet, major):
    def other(name, causality, **keys):
        return variable(major, name, 9, causality, **keys)

    offered = [
        other("der(h)", "local", start=2, more='initial="exact"'),
        other("on", "parameter", kind="Boolean", start="true"),
        other("push", "input", start="-1.5"),
    ]
    left_out = [
        *(other(name, "output") for name in ("time", "envelope", "größe", "1st", "a" * 129)),
        other("t", "independent"),
        other("text", "output", kind="String"),
        other("pi", "local", start=3, more='variability="constant" initial="exact"'),
        other("derived", "calculatedParameter"),
    ]
    puppet(description(major, *offered, *left_out))
    assert run_bare(user)[0] == {
        "binary": True,
        "name": "puppet",
        "fmi": f"{major}.0",
        "tool": "",
        "inputs": {"push": -1.5},
        "outputs": ["clock", "found"],
        "parameters": {"trouble": 0, "when": 0, "der(h)": 2, "on": 1},
    }


@BOTH
def test_a_model_reads_its_resources_and_may_print(user, puppet, major):
    files = {"resources/path.txt": "tables/größe.txt", "resources/tables/größe.txt": "42"}
    keys = puppet(description(major), files, parameters={"trouble": TROUBLES.index("chatters")})
    _, trace = traced(user, **keys)
    assert trace["found"] == [42] * 11 and trace["clock"] == trace["time"]


def test_a_model_cannot_read_the_hosts_files(user, puppet):
    canary = user.write(user.home / "canary", "42")
    keys = puppet(files={"resources/path.txt": str(canary)})
    reset, going = 2, 1
    assert run_bare(user, reset, 1, 10, 0)[1] == (going, 0, 42)
    assert set(traced(user, **keys)[1]["found"]) == {-1}


def in_trouble(puppet, trouble, major=3, **plant):
    parameters = {"trouble": TROUBLES.index(trouble), "when": 4}
    return puppet(description(major), parameters=parameters, **plant)


@BOTH
def test_a_model_may_end_the_run(user, puppet, major):
    result, trace = traced(user, **in_trouble(puppet, "ends", major))
    assert result["verdict"] == "pass" and trace["clock"] == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "trouble, major, words",
    [
        ("crashes", 3, ["by signal 6"]),
        ("hangs", 3, ["fell silent"]),
        ("diverges", 3, ["diverged: clock is"]),
        ("exits", 3, ["exit code 3"]),
        ("errs", 2, ["valve 7 is stuck", "fmi2DoStep returned Error"]),
        ("errs", 3, ["valve 7 is stuck", "fmi3DoStep returned Error"]),
        ("discards", 2, ["fmi2DoStep returned Discard"]),
    ],
)
def test_a_model_that_fails_is_inconclusive_at_that_time(user, puppet, trouble, major, words):
    timeout = "300ms" if trouble == "hangs" else "60s"
    result = simulate(user, expect=None, **in_trouble(puppet, trouble, major, timeout=timeout))
    assert result["verdict"] == "inconclusive"
    assert all(word in str(result["reasons"]) for word in ["at 5 s the plant", *words]), result


@pytest.mark.parametrize("trouble", ["crashes", "hangs", "diverges"])
def test_a_sweep_goes_on_with_a_new_instance(user, puppet, trouble):
    timeout = "300ms" if trouble == "hangs" else "60s"
    keys = puppet(
        parameters={"trouble": TROUBLES.index(trouble)}, expose=["living"], timeout=timeout
    )
    keys["requirements"] = {"fresh": "always (living < 1.5 and abs(clock - time) < 0.5)"}
    result = simulate(user, expect=None, ranges={"when": [0, 30]}, sweep={"cases": 6}, **keys)
    lines = next(user.state.glob("runs/*/cases.jsonl")).read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    verdicts = [case["verdict"] for case in cases]
    assert verdicts == ["pass" if case["values"]["when"] > 9 else "inconclusive" for case in cases]
    assert "pass" in verdicts[verdicts.index("inconclusive") :] and len(cases) == 6
    assert result["verdict"] == "inconclusive"


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def with_variables(*more):
    return {XML: description(3, *more)}


def array(causality, length):
    return variable(3, "a", 9, causality, start=0, inside=f'<Dimension start="{length}"/>')


BAD = {
    "has no modelDescription.xml at its top": {XML: None, f"model/{XML}": description()},
    "modelDescription.xml:9: mismatched tag": with_variables(
        "<Float64 name='a' valueReference='9'></Real>"
    ),
    "modelDescription.xml:9: give each variable a name": with_variables("<Float64/>"),
    "the start of 'a' must be a number": with_variables(variable(3, "a", 9, "input", start="x")),
    "export the model as FMI 2 or 3": {XML: description(1)},
    "export it for co-simulation": {XML: description().replace("CoSimulation", "ModelExchange")},
    "with no folder": {XML: description().replace('fier="', 'fier="../')},
    "(its platforms: darwin64, win64)": {
        BINARY: None,
        "binaries/win64/puppet.dll": "MZ",
        "binaries/darwin64/puppet.dylib": "?",
    },
    "its binary does not load": {BINARY: "no library"},
    "has over 256 inputs": with_variables(array("input", 257)),
    "has over 256 outputs": with_variables(array("output", 255)),
    "has over 20000 parameters": with_variables(array("parameter", 20000)),
    "has over 1000000 elements": with_variables(array("local", 2**32 - 1)),
    "two variables named 'clock'": with_variables(variable(3, "clock", 9, "output")),
    "'../out', which is no plain path": {"../out": "x"},
    "'resources/link', which is no plain file": {link("resources/link"): XML},
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_fmu_is_refused(user, puppet, words):
    assert words in refusal(user, **puppet(files=BAD[words]))


def test_a_bad_zip_is_refused(user, puppet):
    keys = puppet()
    good = (user.workspace / "p.fmu").read_bytes()
    huge = bytearray(good)
    for mark, size_at in (b"PK\3\4", 22), (b"PK\1\2", 24):
        struct.pack_into("<I", huge, good.index(mark) + size_at, 2**30 + 1)
    for contents, words in [
        (b"model Tank end Tank;", "is no zip file"),
        (good[:-100], "is no zip file, or is cut short"),
        (good.replace(b"clock", b"clack"), "is a damaged zip file"),
        (bytes(huge), "unpacks to over 1 GiB"),
    ]:
        user.write("p.fmu", contents)
        assert words in refusal(user, **keys)


@pytest.mark.full
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_too_many_files_are_refused(user, puppet):
    files = {zipfile.ZipInfo("./"): "" for _ in range(19999)}
    assert "holds over 20000 files" in refusal(user, **puppet(files=files))


def test_a_binary_of_the_other_version_is_refused(user, puppet):
    tanks = (BUILD / "plants/tanks.so").read_bytes()
    assert "has no fmi3InstantiateCoSimulation" in refusal(user, **puppet(files={BINARY: tanks}))


def test_an_unknown_exposed_name_is_refused_with_the_nearest(user, puppet):
    said = refusal(user, **puppet(expose=["livign"]))
    assert "no variable 'livign' to expose; the nearest is 'living'" in said
