"""HTTP to one server."""

import ipaddress
import os
import random
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import anyio
import httpx
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.util import SandboxTimeoutError, SandboxUnavailableError

PATIENCE = 120.0  # for each step of a request that runs no command
BUSY_WAIT = 30.0
FULL = 429


class Refusal(RuntimeError):
    def __init__(self, status: int, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        seconds = int(retry_after) if retry_after.isdecimal() else 0
        self.pause = max(seconds, 1) * random.uniform(1, 1.25)


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)
    authority: str | None = None

    @staticmethod
    def given() -> "Address | None":
        url, token = os.environ.get("CLOCHE_URL"), os.environ.get("CLOCHE_TOKEN", "").strip()
        if not url:
            return None
        if not url.startswith(("http://", "https://")):
            raise PrerequisiteError("CLOCHE_URL must start with http:// or https://")
        if not token:
            raise PrerequisiteError(
                "CLOCHE_URL needs a CLOCHE_TOKEN: `cloche token create NAME --role operator`"
            )
        return Address(url, token, os.environ.get("CLOCHE_CA") or None)

    def options(self) -> dict[str, Any]:
        """For either of httpx's clients."""
        return {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {self.token}"},
            "verify": self._trust(),
            "trust_env": not self._is_loopback(),
            "timeout": PATIENCE,
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=32),
        }

    def _trust(self) -> ssl.SSLContext:
        if self.url.startswith("http:"):
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # spares loading the system's roots
        try:
            return ssl.create_default_context(cafile=self.authority)
        except OSError as error:
            raise PrerequisiteError(f"CLOCHE_CA: {self.authority}: {error}") from None

    def _is_loopback(self) -> bool:
        host = httpx.URL(self.url).host
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


class Client:
    def __init__(self, address: Address) -> None:
        self.url = address.url
        self._http = httpx.AsyncClient(**address.options())

    async def close(self) -> None:
        await self._http.aclose()

    async def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON."""
        async with self.stream(method, path, **options) as response:
            return response.json() if await response.aread() else None

    @asynccontextmanager
    async def stream(
        self, method: str, path: str, wait: float = BUSY_WAIT, **options: Any
    ) -> AsyncIterator[httpx.Response]:
        """While the server is full, it asks again for `wait` seconds."""
        try:
            request = self._http.build_request(method, path, **options)
            response = await self._send(request, time.monotonic() + wait)
            try:
                yield response
            finally:
                with anyio.CancelScope(shield=True):
                    await response.aclose()
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            late = f"{self.url} did not answer in time"
            raise SandboxTimeoutError(late, reason="no_response") from None
        except httpx.TransportError as error:
            raise SandboxUnavailableError(f"cannot reach {self.url}: {error!r}") from None

    async def _send(self, request: httpx.Request, deadline: float) -> httpx.Response:
        while True:
            response = await self._http.send(request, stream=True)
            if response.is_success:
                return response
            await response.aread()
            refusal = _refusal(response)
            if refusal.status != FULL or time.monotonic() >= deadline:
                raise refusal
            await anyio.sleep(min(refusal.pause, deadline - time.monotonic()))


def _refusal(response: httpx.Response) -> Refusal:
    try:
        message = str(response.json()["message"])
    except (ValueError, KeyError, TypeError):  # a proxy's page
        message = f"HTTP {response.status_code}: {response.text[:200]}"
    return Refusal(response.status_code, message, response.headers.get("Retry-After", ""))
