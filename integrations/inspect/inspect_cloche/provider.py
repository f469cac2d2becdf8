"""Inspect's interface."""

import os
import posixpath
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal, overload

import anyio
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.util import (
    ComposeConfig,
    ExecResult,
    SandboxConnection,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    is_compose_yaml,
    is_dockerfile,
    sandboxenv,
)
from pydantic import BaseModel, ValidationError

from . import commands
from .client import Address, Client, Refusal
from .compose import BUILD_REMEDY, from_compose, warn_of_separate_networks
from .config import ClocheConfig, ClocheEnvironment, read_config, read_yaml
from .evaluation import Evaluation
from .sandbox import Sandbox, refusals_about
from .server import GONE, Server

MARK = "inspect_task"  # in the metadata of each sandbox
LONGEST_LABEL = 200
SHARED_CONCURRENCY = 32
USUAL_QUOTA = 100
COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"]


@sandboxenv(name="cloche")
class ClocheSandboxEnvironment(SandboxEnvironment):
    def __init__(
        self, evaluation: Evaluation, server: Server, id: str, wanted: ClocheEnvironment
    ) -> None:
        super().__init__()
        self.id = id
        """That of the sandbox, and of its record."""
        self._evaluation = evaluation
        self._server = server
        self._sandbox = Sandbox(server.client, id)
        self._wanted = wanted
        self._cwd = "/"

    @classmethod
    def config_files(cls) -> list[str]:
        # Docker's are found too, so that a task never runs without the image that it expects.
        return ["cloche.yaml", *COMPOSE_FILES, "Dockerfile"]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return ClocheConfig.model_validate(config)

    @classmethod
    def default_concurrency(cls) -> int | None:
        if os.environ.get("CLOCHE_URL"):
            return SHARED_CONCURRENCY
        return min(4 * (os.cpu_count() or 1), USUAL_QUOTA)

    def default_polling_interval(self) -> float:
        return 0.2

    @classmethod
    async def task_init(cls, task_name: str, config: SandboxEnvironmentConfigType | None) -> None:
        """Finds out before any sample runs whether the server has what they need."""
        evaluation = Evaluation.current()
        try:
            for wanted in _settle(config, warn=True).named_environments().values():
                server = await evaluation.borrow(wanted)
                try:
                    await server.template_for(wanted)
                finally:
                    await evaluation.give_back(server)
            evaluation.is_set_up = True
        finally:
            if not evaluation.is_set_up:  # then no task_cleanup follows
                await evaluation.close(cleanup=True)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        evaluation, settings = Evaluation.current(), _settle(config)
        named = settings.named_environments()
        labels = {MARK: task_name, "inspect_sample": str(metadata.get("__sample_id__", ""))}
        made: dict[str, SandboxEnvironment] = {}
        try:
            async with evaluation.creating_several if len(named) > 1 else nullcontext():
                for name, wanted in named.items():
                    own = labels | {"inspect_environment": name}
                    made[name] = each = await cls._create(evaluation, settings, wanted, own)
                    each._cwd = await each._sandbox.settle_folder(wanted.cwd or ".", each._user())
        except BaseException:
            await cls.sample_cleanup(task_name, config, made, True)
            raise
        return made

    @classmethod
    async def _create(
        cls,
        evaluation: Evaluation,
        settings: ClocheConfig,
        wanted: ClocheEnvironment,
        labels: dict[str, str],
    ) -> "ClocheSandboxEnvironment":
        server = await evaluation.borrow(wanted)
        try:
            template = await server.template_for(wanted)
            order = {
                "template": template["name"],
                "policy": wanted.policy,
                "env": wanted.env,
                "timeout": settings.life,
                "metadata": {key: label[:LONGEST_LABEL] for key, label in labels.items()},
            }
            id = await server.create(order, settings.wait)
        except BaseException:
            await evaluation.give_back(server)
            raise
        user = wanted.user or template.get("user")
        return cls(evaluation, server, id, wanted.model_copy(update={"user": user}))

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        with anyio.CancelScope(shield=True):
            for environment in environments.values():
                each = environment.as_type(ClocheSandboxEnvironment)
                await each._server.end(each.id)
                await each._evaluation.give_back(each._server)

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        await Evaluation.current().close(cleanup)

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        address = Address.given()
        if not address:
            print("CLOCHE_URL is not set, and a private server's sandboxes end with it.")
            return
        client = Client(address)
        try:
            for each in await _left_behind(client, id):
                await _end(client, each)
        except (Refusal, SandboxUnavailableError) as error:
            raise PrerequisiteError(f"cloche: {error}") from None
        finally:
            await client.close()

    def _user(self, asked: str | None = None) -> str:
        if asked == "":
            raise SandboxUserUnsupportedError("a user's name cannot be empty")
        user = asked or self._wanted.user or ""
        # For E2B's sake, a plain "user" is the default one in an image that has no such name.
        return "user:" if user == "user" else user

    def _path(self, path: str) -> str:
        return posixpath.join(self._cwd, path)

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        if not cmd:
            raise ValueError("the command is empty")
        if any("\0" in word for word in cmd):
            raise ValueError("embedded null byte")  # Inspect shows the model this one
        command = commands.Command(
            words=cmd,
            input=_as_bytes(input or b""),
            cwd=self._path(cwd) if cwd else self._cwd,
            env=env or {},
            user=self._user(user or None),
            timeout=timeout,
            output_limit=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
        )
        return await commands.run(self._sandbox, command)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        with refusals_about(file):
            await self._sandbox.write(self._path(file), _as_bytes(contents), self._user(user))

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        with refusals_about(file):
            contents = await self._sandbox.read(self._path(file), self._user(user))
        return contents.decode() if text else contents

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        """A command for the server's owner, on its host."""
        try:
            await self._server.client.call("GET", f"/v1/sandboxes/{self.id}")
        except (Refusal, SandboxUnavailableError, TimeoutError) as error:
            raise ConnectionError(f"cloche: {error}") from None
        script = f"cd {shlex.quote(self._cwd)} || exit; "
        if user := user or self._wanted.user:
            name = shlex.quote(user.partition(":")[0])
            script += f'[ "$(id -un)" = {name} ] || exec runuser -u {name} -- bash -l; '
        variables = [f"{key}={value}" for key, value in self._wanted.env.items()]
        words = ["cloche", "exec", self.id, "--", "env", *variables, "sh", "-c"]
        if self._server.project != "default":
            words = ["env", f"CLOCHE_PROJECT={self._server.project}", *words]
        command = shlex.join([*words, script + "exec bash -l"])
        return SandboxConnection(type="cloche", command=command, container=self.id)


def _as_bytes(contents: str | bytes) -> bytes:
    return contents.encode() if isinstance(contents, str) else contents


def _settle(config: SandboxEnvironmentConfigType | None, warn: bool = False) -> ClocheConfig:
    if config is None or isinstance(config, ClocheConfig):
        return config or ClocheConfig()
    if is_dockerfile(config):
        raise PrerequisiteError(f"{config}: {BUILD_REMEDY}")
    try:
        if isinstance(config, ComposeConfig):
            compose = config.model_dump(by_alias=True, exclude_none=True)
        elif is_compose_yaml(config):
            compose = read_yaml(Path(config))
        elif isinstance(config, str):
            return read_config(Path(config))
        else:
            raise PrerequisiteError(f"cloche takes a ClocheConfig, not {type(config).__name__}")
        settings = from_compose(compose)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        raise PrerequisiteError(f"{config}: {'; '.join(problems)}") from None
    if warn:
        warn_of_separate_networks(compose)
    return settings


async def _left_behind(client: Client, id: str | None) -> list[str]:
    """Without an id, only those of the token's holder: a project may be shared."""
    holder = (await client.call("GET", "/v1/me"))["name"]
    live = (await client.call("GET", "/v1/sandboxes"))["sandboxes"]
    marked = {each["id"]: each["owner"] for each in live if MARK in each["metadata"]}
    if id and id not in marked:
        raise PrerequisiteError(f"{client.url} has no sandbox {id} of Inspect's")
    return [id] if id else [each for each, owner in marked.items() if owner == holder]


async def _end(client: Client, id: str) -> None:
    try:
        await client.call("DELETE", f"/v1/sandboxes/{id}")
        print(f"Ended sandbox {id}.")
    except Refusal as refusal:
        if refusal.status not in GONE:
            raise
