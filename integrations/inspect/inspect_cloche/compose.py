"""Takes a task's Docker settings over, where nothing is lost by it."""

import re
import shlex
from logging import getLogger
from typing import Any

from inspect_ai._util.error import PrerequisiteError

from .config import ClocheConfig, ClocheEnvironment

logger = getLogger(__name__)

BUILD_REMEDY = (
    "cloche builds no images. Store one with `docker save NAME | cloche image import -` or "
    "`cloche image pull NAME`, and write `image: NAME` in a cloche.yaml beside the task"
)
TRANSLATED = {"image", "working_dir", "user", "environment", "mem_limit", "cpus"}
NEEDLESS = {"init", "tty", "stdin_open", "stop_grace_period", "pull_policy"}
# A container needs such a command to stay up, and a sandbox does not.
IDLE_COMMANDS = (["tail", "-f", "/dev/null"], ["sleep", "infinity"])


def from_compose(compose: dict[str, Any]) -> ClocheConfig:
    services = compose.get("services")
    if not isinstance(services, dict) or not all(isinstance(s, dict) for s in services.values()):
        raise PrerequisiteError("a compose file needs `services`, each with its settings")
    marked = [name for name, service in services.items() if service.get("x-default")]
    first = marked[0] if marked else "default"
    if first not in services:
        raise PrerequisiteError("name a service `default`, or give one `x-default: true`")
    if first != "default" and "default" in services:
        raise PrerequisiteError(f"service {first} has x-default, so rename the service `default`")
    names = sorted(services, key=lambda name: name != first)
    return ClocheConfig(environments={name: _translate(name, services[name]) for name in names})


def warn_of_separate_networks(compose: dict[str, Any]) -> None:
    if sum(each.get("network_mode") != "none" for each in compose["services"].values()) > 1:
        logger.warning("In cloche, the services of a compose file cannot reach each other.")


def _translate(name: str, service: dict[str, Any]) -> ClocheEnvironment:
    if "build" in service or "image" not in service:
        raise PrerequisiteError(f"service {name} is built, or names no image. {BUILD_REMEDY}")
    if lost := [key for key, value in service.items() if not _is_kept(key, value)]:
        raise PrerequisiteError(
            f"service {name} has {', '.join(lost)}, which cloche cannot take over. "
            "Describe the sandbox in a cloche.yaml beside the task"
        )
    return ClocheEnvironment(
        image=_text(service["image"]),
        user=_text(service.get("user", "")) or None,
        cwd=_text(service.get("working_dir", "")) or None,
        env=_variables(service.get("environment") or {}),
        policy=_limits(service),
    )


def _is_kept(key: str, value: Any) -> bool:
    if key in ("command", "entrypoint"):
        return (shlex.split(value) if isinstance(value, str) else value) in IDLE_COMMANDS
    if key == "network_mode":
        return value in ("none", "bridge")
    return key in TRANSLATED or key in NEEDLESS or str(key).startswith("x-")


def _text(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if re.search(r"\$[{A-Za-z_]", text.replace("$$", "")):
        raise PrerequisiteError(
            f"cloche does not fill in the variable in {text!r}; give each sample a ClocheConfig"
        )
    return text.replace("$$", "$")


def _variables(written: dict[str, Any] | list[str]) -> dict[str, str]:
    if isinstance(written, list):
        parts = [str(pair).partition("=") for pair in written]
        written = {name: value if equals else None for name, equals, value in parts}
    if bare := [name for name, value in written.items() if value is None]:
        raise PrerequisiteError(f"cloche passes on none of your variables; give {bare[0]} a value")
    return {name: _text(value) for name, value in written.items()}


def _limits(service: dict[str, Any]) -> dict[str, Any]:
    policy: dict[str, Any] = {"allow": []} if service.get("network_mode") == "none" else {}
    if "cpus" in service:
        policy["cpus"] = _text(service["cpus"])
    if "mem_limit" in service:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]?)b?", _text(service["mem_limit"]).lower())
        if not size:
            raise PrerequisiteError(f"mem_limit: {service['mem_limit']!r} is no size, as in 512m")
        policy["memory"] = int(float(size[1]) * 1024 ** " kmg".index(size[2] or " "))
    return policy
