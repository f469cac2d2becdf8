"""FMPy, another importer of FMUs, as the judge of cloche's plants and of how cloche runs an FMU."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support.host import BUILD, PYTHON
from support.sim import TOOLS, needs_tools, traced

pytestmark = [pytest.mark.full, needs_tools]

# Validates the FMU, and runs it on the inputs of cloche's trace. FMPy finds every function of the
# standard as it loads a binary.
IN_FMPY = """
import json, sys
import numpy
from fmpy import read_model_description, simulate_fmu
from fmpy.validation import validate_fmu

fmu, trace, step, parameters = json.load(sys.stdin)
variables = read_model_description(fmu).modelVariables
names = ["time", *(one.name for one in variables if one.causality == "input")]
inputs = numpy.array(list(zip(*(trace[name] for name in names))), [(name, float) for name in names])
result = simulate_fmu(
    fmu, stop_time=trace["time"][-1], output_interval=step, input=inputs, start_values=parameters
)
columns = {name: result[name].astype(float).tolist() for name in result.dtype.names}
print(json.dumps([validate_fmu(fmu), columns]))
"""


def with_tools(*words, **options):
    env = os.environ | {"PYTHONPATH": str(TOOLS), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([PYTHON, *words], env=env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compare(user, fmu, plant, inputs, step):
    """Yields what FMPy's validation found, and the outputs on which the two agree to the bit."""
    keys = {"inputs": inputs, "step": step, "duration": 200 * step}
    _, ours = traced(user, plant=plant, requirements={"any": "always time >= 0"}, **keys)
    order = json.dumps([str(fmu), ours, step, plant["parameters"]])
    problems, theirs = json.loads(with_tools("-c", IN_FMPY, input=order))
    assert theirs == {name: ours[name] for name in theirs}
    assert all(len(set(column)) > 1 for column in theirs.values())
    return problems, set(theirs) - {"time"}


def test_the_tanks_are_valid_and_run_alike(user):
    plant = {"fmu": "tanks", "parameters": {"k5": 0.5, "offset": -1, "upper0": 2}}
    found = compare(user, BUILD / "plants/tanks.fmu", plant, {"pump": "6 + 4 * sin(time / 50)"}, 4)
    assert found == ([], {"upper", "lower", "level", "spilled"})


def test_the_cars_are_valid_and_run_alike(user):
    plant = {"fmu": "following", "parameters": {"lag": 0.5, "speed0": 10}}
    inputs = {"accel": "9 * sin(time / 2)", "lead_accel": "-time / 4"}
    found = compare(user, BUILD / "plants/following.fmu", plant, inputs, 0.125)
    assert found == ([], {"gap", "speed", "lead_speed", "closing", "acceleration"})


def test_an_fmu_from_pythonfmu_runs_alike(user):
    library = Path(*sysconfig.get_config_vars("LIBDIR", "INSTSONAME"))
    if not library.exists():
        pytest.skip(f"{library} is missing, and an FMU from PythonFMU needs it")
    source = shutil.copy(Path(__file__).parent / "fmus/heater.py", user.workspace)
    with_tools("-m", "pythonfmu", "build", "-f", source, cwd=user.workspace)
    plant = {"fmu": "Heater.fmu", "env": [f"LD_PRELOAD={library}"], "parameters": {"loss": 0.05}}
    _, outputs = compare(user, user.workspace / "Heater.fmu", plant, {"power": "time / 50"}, 0.5)
    assert outputs == {"warmth", "steps", "is_warm"}
