"""What a task asks for. Inspect copies it into its logs, so it has no place for a token."""

import json
from pathlib import Path
from typing import Any, Self

import yaml  # type: ignore[import-untyped, unused-ignore]
from inspect_ai._util.error import PrerequisiteError
from pydantic import BaseModel, Field, model_validator

DAY = 24 * 3600


class ClocheEnvironment(BaseModel, frozen=True, extra="forbid"):
    """One sandbox of each sample."""

    template: str | None = Field(default=None, pattern=r"^[a-z0-9][a-z0-9_-]*$")
    image: str | None = None
    policy_file: str | None = None
    policy: dict[str, Any] = {}
    user: str | None = None
    env: dict[str, str] = {}
    cwd: str | None = None

    @model_validator(mode="after")
    def _has_one_root(self) -> Self:
        if self.image and self.policy_file:
            raise ValueError("name the image in the policy file, or leave out policy_file")
        return self

    def __hash__(self) -> int:
        return hash(json.dumps(self.model_dump(mode="json"), sort_keys=True))


class ClocheConfig(ClocheEnvironment, frozen=True):
    """A sandbox, or with `environments` what several have in common."""

    environments: dict[str, ClocheEnvironment] = {}
    life: int = Field(default=180, ge=1, le=DAY)
    wait: int = Field(default=600, ge=0, le=DAY)

    __hash__ = ClocheEnvironment.__hash__

    def named_environments(self) -> dict[str, ClocheEnvironment]:
        """The default one comes first."""
        named = self.environments or {"default": ClocheEnvironment()}
        names = sorted(named, key=lambda name: name != "default")
        return {name: self._complete(named[name]) for name in names}

    def _complete(self, own: ClocheEnvironment) -> ClocheEnvironment:
        root = own if own.template or own.image or own.policy_file else self
        return ClocheEnvironment(
            template=root.template,
            image=root.image,
            policy_file=root.policy_file,
            policy=self.policy | own.policy,
            user=own.user or self.user,
            env=self.env | own.env,
            cwd=own.cwd or self.cwd,
        )


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise PrerequisiteError(f"cannot read {path}: {error}") from None
    if not isinstance(settings, dict):
        raise PrerequisiteError(f"{path} must hold keys and their values")
    return settings


def read_config(path: Path) -> ClocheConfig:
    """A policy file is found from the folder of the file that names it."""
    settings = read_yaml(path)
    named = settings.get("environments")
    for part in [settings, *(named.values() if isinstance(named, dict) else [])]:
        if isinstance(part, dict) and isinstance(part.get("policy_file"), str):
            part["policy_file"] = str(path.parent / part["policy_file"])
    return ClocheConfig.model_validate(settings)
