"""Runs a command: in one request if that can hold it, and otherwise through E2B's streams."""

import errno
import json
import signal
import struct
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from dataclasses import dataclass
from typing import Any

import anyio
import httpx
from anyio.abc import TaskGroup
from inspect_ai.util import (
    ExecResult,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
)

from .client import PATIENCE, Refusal
from .sandbox import Sandbox, as_exception, cause_of

MIB = 1024 * 1024
LARGEST_INPUT = 4 * MIB  # of one request, which also holds the arguments
LARGEST_OUTPUT = 64 * MIB
LONGEST_TIMEOUT = 30 * 24 * 3600
ANSWER_MARGIN = 30  # seconds past a command's own limit
KILL_PATIENCE = 5
FRAME_HEAD = struct.Struct(">BI")
STATUSES = {"invalid_argument": 400, "deadline_exceeded": 504}


@dataclass(frozen=True)
class Command:
    words: list[str]
    input: bytes
    cwd: str
    env: dict[str, str]
    user: str
    timeout: float | None
    output_limit: int

    @property
    def seconds(self) -> float:
        limit = LONGEST_TIMEOUT if self.timeout is None else self.timeout
        return min(limit, LONGEST_TIMEOUT) if limit > 0 else LONGEST_TIMEOUT  # 0 is no limit

    @property
    def patience(self) -> httpx.Timeout:
        return httpx.Timeout(PATIENCE, read=self.seconds + ANSWER_MARGIN)

    def timed_out(self, output: str) -> SandboxTimeoutError:
        message = f"Command timed out after {self.timeout} seconds"
        return SandboxTimeoutError(message, output or None, reason="command")


async def run(sandbox: Sandbox, command: Command) -> ExecResult[str]:
    fits = len(command.input) <= LARGEST_INPUT and command.output_limit <= LARGEST_OUTPUT
    try:
        return await (_run_at_once(sandbox, command) if fits else _Stream(sandbox, command).run())
    except Refusal as refusal:
        if not fits and cause_of(refusal) in (errno.ENOENT, errno.ENOTDIR):
            return ExecResult(False, 127, "", refusal.message)
        raise as_exception(refusal, command.words[0]) from None


async def _run_at_once(sandbox: Sandbox, command: Command) -> ExecResult[str]:
    """The server kills the command if this is cancelled, since that hangs up."""
    body = {
        "command": command.words,
        "stdin_base64": b64encode(command.input).decode(),
        "cwd": command.cwd,
        "env": command.env,
        "user": command.user,
        "timeout": command.seconds,
        "output_limit": command.output_limit,
    }
    path = f"/v1/sandboxes/{sandbox.id}/exec"
    result = await sandbox.client.call("POST", path, json=body, timeout=command.patience)
    if result["timed_out"]:
        raise command.timed_out(result["stdout"] + result["stderr"])
    if result.get("start_error") == "EUSERS":
        raise SandboxUserUnsupportedError(result["stderr"])
    if result.get("start_error") == "EACCES":
        raise PermissionError(errno.EACCES, result["stderr"])
    code = result["exit_code"]
    return ExecResult(code == 0, code, result["stdout"], result["stderr"])


class _Stream:
    def __init__(self, sandbox: Sandbox, command: Command) -> None:
        self._sandbox = sandbox
        self._command = command
        self._outputs = {"stdout": bytearray(), "stderr": bytearray()}
        self._process: dict[str, int] | None = None  # while it runs
        self._failure: Exception | None = None
        self._code = 0

    async def run(self) -> ExecResult[str]:
        try:
            async with anyio.create_task_group() as tasks:
                try:
                    await self._follow(tasks)
                except Exception as error:  # raised below, and so not within a group
                    self._failure = error
                tasks.cancel_scope.cancel()
        finally:
            await self._kill()
        stdout, stderr = (self._text(name) for name in self._outputs)
        if isinstance(self._failure, Refusal) and self._failure.status == 504:
            raise self._command.timed_out(stdout + stderr)
        if self._failure:
            raise self._failure
        return ExecResult(self._code == 0, self._code, stdout, stderr)

    async def _follow(self, tasks: TaskGroup) -> None:
        async with self._start() as response, aclosing(_events(response)) as events:
            async for event in events:
                if "start" in event:
                    self._process = {"pid": event["start"]["pid"]}
                    tasks.start_soon(self._feed, self._process, tasks.cancel_scope)
                for name, encoded in event.get("data", {}).items():
                    self._outputs[name] += b64decode(encoded)
                    del self._outputs[name][: -self._command.output_limit]
                if "end" in event:
                    self._process, self._code = None, _exit_code(event["end"])
                    return
        raise SandboxUnavailableError("cloche: the command's output broke off")

    def _start(self) -> AbstractAsyncContextManager[httpx.Response]:
        command = self._command
        program, *arguments = command.words
        process = {"cmd": program, "args": arguments, "envs": command.env, "cwd": command.cwd}
        message = json.dumps({"process": process, "stdin": True}).encode()
        headers = {
            "Content-Type": "application/connect+json",
            "Connect-Timeout-Ms": str(max(int(command.seconds * 1000), 1)),
        }
        return self._sandbox.client.stream(
            "POST",
            "/process.Process/Start",
            headers=self._sandbox.headers | headers,
            params={"username": command.user},
            content=FRAME_HEAD.pack(0, len(message)) + message,
            timeout=command.patience,
        )

    async def _feed(self, process: dict[str, int], whole: anyio.CancelScope) -> None:
        input = memoryview(self._command.input)
        try:
            for at in range(0, len(input), MIB):
                piece = {"stdin": b64encode(input[at : at + MIB]).decode()}
                message = {"process": process, "input": piece}
                await self._sandbox.call("process.Process/SendInput", message)
            await self._sandbox.call("process.Process/CloseStdin", {"process": process})
        except (Refusal, SandboxUnavailableError, TimeoutError) as error:
            # A command may end, or close its input, before it has read all.
            if not (isinstance(error, Refusal) and error.status in (400, 404, 409)):
                self._failure = SandboxUnavailableError(f"cloche: cannot pass input on: {error}")
                whole.cancel()

    async def _kill(self) -> None:
        """Hanging up on a stream does not."""
        if self._process:
            message = {"process": self._process, "signal": "SIGNAL_SIGKILL"}
            with anyio.move_on_after(KILL_PATIENCE, shield=True):
                with suppress(Refusal, SandboxUnavailableError):
                    await self._sandbox.call("process.Process/SendSignal", message)

    def _text(self, name: str) -> str:
        return self._outputs[name].decode(errors="replace")


async def _events(response: httpx.Response) -> AsyncGenerator[dict[str, Any], None]:
    held = bytearray()
    async for piece in response.aiter_bytes():
        held += piece
        while len(held) >= FRAME_HEAD.size:
            end = FRAME_HEAD.size + FRAME_HEAD.unpack_from(held)[1]
            if len(held) < end:
                break
            message = json.loads(held[FRAME_HEAD.size : end])
            del held[:end]
            if error := message.get("error"):
                raise Refusal(STATUSES.get(error["code"], 503), error["message"])
            yield message.get("event", {})


def _exit_code(end: dict[str, Any]) -> int:
    """As a shell has it. The stream gives only a signal's description."""
    if end["exited"]:
        return int(end["exitCode"])
    described = end["status"].removeprefix("signal: ").lower()
    known = {str(signal.strsignal(each)).lower(): each for each in signal.Signals}
    return 128 + known.get(described, signal.SIGKILL)
