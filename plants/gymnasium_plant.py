"""Runs a Gymnasium environment as a plant for `cloche sim`.

usage: python3 gymnasium_plant.py ENV_ID
"""

from __future__ import annotations

import importlib
import json
import math
import numbers
import os
import random
import sys
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

MOST_SIGNALS = 256
EPISODE_OUTPUTS = ("reward", "return", "terminated")
LONGEST_NAME = 128


def refuse(why: str) -> NoReturn:
    sys.exit(" ".join(why.split()))


def take_stdout() -> TextIO:
    """From now on whatever else is printed, even by C code, goes to stderr."""
    ours = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    return ours


class Spaces:
    """Turns the members of a space into rows of numbers, and back."""

    def __init__(self, gymnasium: Any) -> None:
        self.kinds = gymnasium.spaces
        self.numpy: Any = importlib.import_module("numpy")

    def parts(self, space: Any) -> dict[Any, Any] | None:
        if isinstance(space, self.kinds.Dict):
            return dict(space.spaces)
        return dict(enumerate(space.spaces)) if isinstance(space, self.kinds.Tuple) else None

    def bounds(self, space: Any) -> tuple[Any, Any]:
        if isinstance(space, self.kinds.Box):
            return space.low, space.high
        if isinstance(space, self.kinds.Discrete):
            return space.start, space.start + space.n - 1
        if isinstance(space, self.kinds.MultiDiscrete):
            return space.start, space.start + space.nvec - 1
        if isinstance(space, self.kinds.MultiBinary):
            return 0, 1
        refuse(f"a {type(space).__name__} space is no fixed row of numbers; wrap the environment")

    def size(self, space: Any) -> int:
        if (parts := self.parts(space)) is not None:
            return sum(map(self.size, parts.values()))
        self.bounds(space)
        return int(math.prod(space.shape))

    def flatten(self, space: Any, member: Any) -> list[float]:
        if (parts := self.parts(space)) is not None:
            return [x for key, part in parts.items() for x in self.flatten(part, member[key])]
        return [float(x) for x in self.numpy.ravel(member)]

    def nearest(self, space: Any, row: Iterator[float]) -> Any:
        """The member that is nearest to the next numbers of `row`."""
        if (parts := self.parts(space)) is not None:
            members = {key: self.nearest(part, row) for key, part in parts.items()}
            return members if isinstance(space, self.kinds.Dict) else tuple(members.values())
        array = self.numpy.fromiter(row, float, self.size(space)).reshape(space.shape)
        array = array if space.dtype.kind == "f" else self.numpy.floor(array + 0.5)
        array = self.numpy.asarray(self.numpy.clip(array, *self.bounds(space)), space.dtype)
        return int(array) if isinstance(space, self.kinds.Discrete) else array


def is_parameter(name: str, value: object) -> bool:
    is_plain = name.isascii() and name.isidentifier() and len(name) <= LONGEST_NAME
    return is_plain and name[0] != "_" and isinstance(value, numbers.Real) and math.isfinite(value)


def like(default: Any, value: float) -> Any:
    """A count stays a count, unless it is given a fraction."""
    if value == float(default):
        return default
    keeps_type = not isinstance(default, numbers.Integral) or value == int(value)
    return type(default)(value) if keeps_type else value


def signal_names(stem: str, count: int, most: int) -> list[str]:
    if count > most:
        refuse(f"its {stem} has {count} numbers, and the limit is {most}; wrap the environment")
    return [f"{stem}[{i}]" for i in range(count)]


class Plant:
    def __init__(self, env: Any, spaces: Spaces) -> None:
        self.env, self.spaces = env, spaces
        actions = signal_names("action", spaces.size(env.action_space), MOST_SIGNALS)
        self.inputs = ["action"] if len(actions) == 1 else actions
        room = MOST_SIGNALS - len(EPISODE_OUTPUTS)
        observed = signal_names("obs", spaces.size(env.observation_space), room)
        self.outputs = [*observed, *EPISODE_OUTPUTS]
        self.defaults = {k: v for k, v in vars(env.unwrapped).items() if is_parameter(k, v)}
        self.answer: dict[str, float] = {}

    def describe(self) -> dict[str, Any]:
        space = self.env.action_space
        idle = self.spaces.nearest(space, iter([0.0] * len(self.inputs)))
        return {
            "inputs": dict(zip(self.inputs, self.spaces.flatten(space, idle), strict=True)),
            "outputs": self.outputs,
            "parameters": {name: float(value) for name, value in self.defaults.items()},
        }

    def observe(self, observation: Any, *episode: float) -> None:
        row = self.spaces.flatten(self.env.observation_space, observation) + list(episode)
        if len(row) != len(self.outputs):
            refuse("an observation does not have the shape of the observation space")
        self.answer = dict(zip(self.outputs, row, strict=True))

    def reset(self, parameters: dict[str, float], seed: int) -> None:
        for name, default in self.defaults.items():
            setattr(self.env.unwrapped, name, like(default, parameters.get(name, default)))
        # Many environments draw from these rather than from their own generator.
        random.seed(seed)
        self.spaces.numpy.random.seed(seed % 2**32)
        self.observe(self.env.reset(seed=seed)[0], 0, 0, 0)

    def step(self, inputs: dict[str, float]) -> None:
        if self.answer.get("done"):  # steps may have been queued before the episode ended
            return
        action = self.spaces.nearest(self.env.action_space, (inputs[n] for n in self.inputs))
        observation, reward, terminated, truncated, _ = self.env.step(action)
        (reward,) = map(float, self.spaces.numpy.ravel(reward))
        self.observe(observation, reward, self.answer["return"] + reward, float(terminated))
        if terminated or truncated:
            self.answer["done"] = True


def make_plant(name: str) -> Plant:
    try:
        gymnasium: Any = importlib.import_module("gymnasium")
    except ImportError as error:
        refuse(
            f"{sys.executable} cannot import gymnasium ({error}); "
            "give the plant a `command` that can, and its folder under `ro`"
        )
    try:
        env = gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        refuse(f"cannot make {name}: {error}")
    return Plant(env, Spaces(gymnasium))


def main() -> None:
    if len(sys.argv) != 2:
        refuse("usage: gymnasium_plant.py ENV_ID")
    out = take_stdout()
    plant = make_plant(sys.argv[1])
    out.write(json.dumps(plant.describe()) + "\n")
    for line in sys.stdin:
        order = json.loads(line)
        if "reset" in order:
            plant.reset(order["reset"], order["seed"])
        else:
            plant.step(order["inputs"])
        out.write(json.dumps(plant.answer) + "\n")
    plant.env.close()


if __name__ == "__main__":
    main()
