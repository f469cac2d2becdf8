"""Gymnasium environments as plants, against Gymnasium run directly."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.host import CHECKOUT, PATIENCE, PYTHON
from support.sim import TOOLS, controller, needs_tools, traced

ADAPTER = CHECKOUT / "plants/gymnasium_plant.py"
DIRECTLY = """
import json, sys, gymnasium, numpy
name, seed, parameters, actions = json.load(sys.stdin)
env = gymnasium.make(name)
vars(env.unwrapped).update(parameters)
rows, total = [[*env.reset(seed=seed)[0].tolist(), 0, 0, 0]], 0
for action in actions:
    action = numpy.float32([action]) if env.action_space.shape else int(action)
    seen, reward, terminated, truncated, _ = env.step(action)
    total += float(reward)
    rows.append([*seen.tolist(), float(reward), total, int(terminated)])
    if terminated or truncated:
        break
print(json.dumps(rows))
"""
# It observes the action that it was given, and wears its `gain` out.
ECHO = """
import os, random, gymnasium, numpy
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
print("imported")

class Echo(gymnasium.Env):
    def __init__(self, space):
        self.observation_space = self.action_space = space
        self.gain, self.lives, self.label, self._hidden, self.far = 1.5, 2, "a", 1, numpy.inf

    def reset(self, seed=None, options=None):
        self.left = len(range(self.lives))
        self.luck = random.random() + numpy.random.random()
        self.action_space.seed(seed)
        return self.action_space.sample(), {}

    def step(self, action):
        os.write(1, b"stepped\\n")
        assert action in self.action_space
        self.gain, self.left = self.gain * 2, self.left - 1
        return action, self.gain if self.left else self.luck, not self.left, False, {}

parts = Tuple([Discrete(3, start=2), MultiDiscrete([2, 4]), MultiBinary(1)])
spaces = {"Echo": Dict(a=Box(-1, 1, (2, 1)), b=parts), "Words": Text(3), "Wide": Box(0, 1, (300,))}
for name, space in spaces.items():
    gymnasium.register(f"{name}-v0", Echo, kwargs={"space": space})
"""


def python(*words, input="", path=TOOLS):
    return subprocess.run(
        [PYTHON, "-B", *words],
        input=input,
        env=os.environ | {"PYTHONPATH": str(path)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


@pytest.fixture(scope="module")
def example():
    """A folder with a venv, which any user can read."""
    with tempfile.TemporaryDirectory(prefix="cloche-gymnasium-", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        subprocess.run([PYTHON, "-m", "venv", "--without-pip", f"{folder}/.venv"], check=True)
        yield Path(folder)


@pytest.fixture(scope="module")
def packages(example):
    (site,) = example.glob(".venv/lib/*/site-packages")
    for part in ("gymnasium", "numpy", "cloudpickle", "farama", "typing_extensions"):
        for path in TOOLS.glob(f"{part}*"):
            if path.is_dir():
                shutil.copytree(path, site / path.name, ignore=shutil.ignore_patterns("tests"))
            else:
                shutil.copy(path, site)
    (site / "echo.py").write_text(ECHO)
    return str(site)


def assert_same_as_directly(user, packages, name, parameters, **keys):
    plant = {"gymnasium": name, "command": [PYTHON], "parameters": parameters}
    plant |= {"ro": [packages], "env": [f"PYTHONPATH={packages}"]}
    requirements = {"bounded": "always obs[0] < 9"}
    result, trace = traced(
        user, plant=plant, seed=7, duration=300, requirements=requirements, **keys
    )
    done = python("-c", DIRECTLY, input=json.dumps([name, 7, parameters, trace["action"]]))
    assert done.returncode == 0, done.stderr
    columns = [n for n in trace if n.startswith("obs[")] + ["reward", "return", "terminated"]
    assert list(map(list, zip(*map(trace.get, columns), strict=True))) == json.loads(done.stdout)
    assert result["case"]["plant_ended"]
    return trace


@pytest.mark.full
@needs_tools
def test_cartpole_falls_as_it_does_directly(user, packages):
    inputs = {"action": "mod(time, 3) > 0"}
    trace = assert_same_as_directly(user, packages, "CartPole-v1", {"gravity": 5}, inputs=inputs)
    assert trace["terminated"][-1] == 1 and 10 < len(trace["time"]) < 60


@pytest.mark.full
@needs_tools
def test_pendulum_swings_as_it_does_directly(user, packages):
    pilot = controller(user, "u = x / 2", sensors={"x": "obs[2]"})
    script = user.workspace / "control.py"
    script.write_text(script.read_text().replace('"u"', '"action"'))
    trace = assert_same_as_directly(user, packages, "Pendulum-v1", {"m": 2}, controller=pilot)
    assert trace["terminated"][-1] == 0 and len(trace["time"]) == 201


@pytest.mark.full
@needs_tools
def test_spaces_parameters_seeds_and_prints(packages):
    names = [f"action[{i}]" for i in range(6)]
    step = {"inputs": dict(zip(names, [0.5, -7, 3.4, 9, 1.5, 0.6], strict=True))}
    usual, longer = {"reset": {}, "seed": 2**63}, {"reset": {"gain": 4, "lives": 3.0}, "seed": 1}
    orders = [usual, step, step, step, longer, step, step, step, usual, step, step]
    lines = "".join(json.dumps(order) + "\n" for order in orders)
    done = python(ADAPTER, "echo:Echo-v0", input=lines, path=packages)
    assert done.returncode == 0 and "imported" in done.stderr, done.stderr
    hello, *answers = map(json.loads, done.stdout.splitlines())
    assert hello["inputs"] == dict(zip(names, [0, 0, 2, 0, 0, 0], strict=True))
    assert hello["parameters"] == {"gain": 1.5, "lives": 2}
    assert [answers[1][name] for name in hello["outputs"]] == [0.5, -1, 3, 1, 2, 1, 3, 3, 0]
    assert [i for i, answer in enumerate(answers) if answer.get("done")] == [2, 3, 7, 10]
    assert answers[2] == answers[3] and done.stderr.count("stepped") == 7
    assert answers[6]["return"] == 8 + 16
    assert answers[8:] == answers[:3] and answers[4] != answers[0]


@pytest.mark.full
@needs_tools
@pytest.mark.parametrize(
    "name, said",
    [
        ("CartPol-v1", "Did you mean: `CartPole`"),
        ("absent:Echo-v0", "cannot make absent:Echo-v0: No module named 'absent'"),
        ("echo:Words-v0", "a Text space is no fixed row of numbers"),
        ("echo:Wide-v0", "300 numbers, and the limit is 256"),
    ],
)
def test_what_cannot_be_a_plant_gets_one_line(packages, name, said):
    done = python(ADAPTER, name, path=packages)
    (line,) = done.stderr.replace("imported\n", "").splitlines()
    assert (done.returncode, done.stdout) == (1, "") and said in line


def test_a_missing_gymnasium_gets_one_line(tmp_path):
    done = python("-S", ADAPTER, "CartPole-v1", path=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "cannot import gymnasium" in line


@pytest.mark.full
@needs_tools
def test_the_example_passes_in_a_venv(user, example, packages):
    for name in ("scenario.yaml", "balance.py"):
        shutil.copy(CHECKOUT / "examples/cartpole" / name, example)
    assert user.json("sim", example / "scenario.yaml")["verdict"] == "pass"
