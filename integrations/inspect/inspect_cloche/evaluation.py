"""The servers that one evaluation uses."""

from contextvars import ContextVar

import anyio

from .client import Address
from .config import ClocheEnvironment
from .private import Offer, PrivateServer
from .server import Server

MOST_IDLE_SERVERS = 4  # some data sets have an image for each sample


class Evaluation:
    def __init__(self) -> None:
        self.is_set_up = False
        # Samples that each held a part of what they need could fill a quota, and all wait.
        self.creating_several = anyio.Lock()
        self._servers: dict[Address | Offer, Server] = {}
        self._lock = anyio.Lock()

    @staticmethod
    def current() -> "Evaluation":
        """Inspect hands what task_init binds on to the samples, and to task_cleanup."""
        evaluation = _current.get(None) or Evaluation()
        _current.set(evaluation)
        return evaluation

    async def borrow(self, wanted: ClocheEnvironment) -> Server:
        key = Address.given() or Offer.of(wanted)
        async with self._lock:
            with anyio.CancelScope(shield=True):
                server = self._servers.pop(key) if key in self._servers else await _open(key)
            self._servers[key] = server  # the last to be used comes last
            server.users += 1
        return server

    async def give_back(self, server: Server) -> None:
        server.users -= 1
        idle = [key for key, each in self._servers.items() if not each.users]
        with anyio.CancelScope(shield=True):
            for surplus in [self._servers.pop(key) for key in idle[:-MOST_IDLE_SERVERS]]:
                await surplus.close()

    async def close(self, cleanup: bool) -> None:
        with anyio.CancelScope(shield=True):
            while self._servers:
                await self._servers.popitem()[1].close(cleanup)


_current: ContextVar[Evaluation] = ContextVar("cloche_evaluation")


async def _open(key: Address | Offer) -> Server:
    if isinstance(key, Address):
        return Server(key)
    private = await anyio.to_thread.run_sync(PrivateServer, key)
    return Server(private.address, private)
