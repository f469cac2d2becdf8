"""Calls into one sandbox, with the exceptions that Inspect expects of them."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from inspect_ai.util import (
    OutputLimitExceededError,
    SandboxEnvironmentLimits,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
)

from .client import Client, Refusal

# The server words them as glibc does, whatever this machine is.
CAUSES = {
    "No such file or directory": errno.ENOENT,
    "command not found": errno.ENOENT,
    "Permission denied": errno.EACCES,
    "Operation not permitted": errno.EPERM,
    "Read-only file system": errno.EACCES,
    "Is a directory": errno.EISDIR,
    "Not a directory": errno.ENOTDIR,
    "File exists": errno.EEXIST,
    "No space left on device": errno.ENOSPC,
    "Disk quota exceeded": errno.EDQUOT,
    "File too large": errno.EFBIG,
    "File name too long": errno.ENAMETOOLONG,
    "Too many levels of symbolic links": errno.ELOOP,
    "it is not a plain file": errno.EINVAL,
}


def cause_of(refusal: Refusal) -> int | None:
    return CAUSES.get(refusal.message.rpartition(": ")[2])


def as_exception(refusal: Refusal, path: str) -> Exception:
    if refusal.message.startswith("cannot run as "):
        return SandboxUserUnsupportedError(refusal.message)
    if cause := cause_of(refusal):
        return OSError(cause, os.strerror(cause), path)
    if refusal.status in (400, 413):
        return ValueError(f"cloche: {refusal}")
    if refusal.status == 504:
        return TimeoutError(f"cloche: {refusal}")
    return SandboxUnavailableError(f"cloche: {refusal}")


@contextmanager
def refusals_about(path: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise as_exception(refusal, path) from None


class Sandbox:
    """A user of "" is the template's."""

    def __init__(self, client: Client, id: str) -> None:
        self.client = client
        self.id = id
        self.headers = {"E2b-Sandbox-Id": id}

    async def call(self, method: str, message: dict[str, Any], user: str = "") -> Any:
        """One of E2B's unary calls."""
        return await self.client.call(
            "POST", f"/{method}", headers=self.headers, params={"username": user}, json=message
        )

    async def settle_folder(self, path: str, user: str) -> str:
        """Its absolute path. It is made if need be: by the user, or else by root."""
        with refusals_about(path):
            try:
                found = await self.call("filesystem.Filesystem/Stat", {"path": path}, user)
            except Refusal as refusal:
                if cause_of(refusal) != errno.ENOENT:
                    raise
                found = await self._make_folder(path, user)
        return str(found["entry"]["path"])

    async def _make_folder(self, path: str, user: str) -> Any:
        try:
            return await self.call("filesystem.Filesystem/MakeDir", {"path": path}, user)
        except Refusal as refusal:
            if cause_of(refusal) != errno.EACCES or not path.startswith("/"):
                raise
            return await self.call("filesystem.Filesystem/MakeDir", {"path": path}, "0")

    async def write(self, path: str, contents: bytes, user: str) -> None:
        query = {"path": path, "username": user}
        await self.client.call(
            "POST", "/files", headers=self.headers, params=query, content=contents
        )

    async def read(self, path: str, user: str) -> bytes:
        query, contents = {"path": path, "username": user}, bytearray()
        async with self.client.stream("GET", "/files", headers=self.headers, params=query) as file:
            async for piece in file.aiter_bytes():
                contents += piece
                if len(contents) > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
                    limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR
                    raise OutputLimitExceededError(limit, None)
        return bytes(contents)
