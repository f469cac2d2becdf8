"""Keeps extending the lives of sandboxes, so that they end soon after this process does."""

import threading
import time
from contextlib import suppress

import httpx

from .client import Address

RENEWALS_IN_A_LIFE = 3
TICK = 0.2
PATIENCE = 10.0


class Leases:
    """It has a thread, since a solver may block the event loop for long."""

    def __init__(self, address: Address) -> None:
        self._http = httpx.Client(**address.options() | {"timeout": PATIENCE})
        self._held: dict[str, tuple[int, float]] = {}  # its life, and its first renewal
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="cloche-leases", daemon=True)
        self._thread.start()

    def hold(self, id: str, life: int) -> None:
        self._held[id] = (life, time.monotonic() + life / RENEWALS_IN_A_LIFE)

    def drop(self, id: str) -> None:
        self._held.pop(id, None)

    def ids(self) -> list[str]:
        return list(self._held)

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join()
        self._http.close()

    def _keep(self) -> None:
        due: dict[str, float] = {}
        while not self._is_closed.wait(TICK):
            held = self._held.copy()
            due = {id: due.get(id, first) for id, (_, first) in held.items()}
            for id, (life, _) in held.items():
                if due[id] <= time.monotonic() and not self._is_closed.is_set():
                    due[id] = time.monotonic() + self._renew(id, life)

    def _renew(self, id: str, life: int) -> float:
        """How long until the next time."""
        usual = life / RENEWALS_IN_A_LIFE
        with suppress(httpx.HTTPError):
            answer = self._http.post(f"/sandboxes/{id}/timeout", json={"timeout": life})
            if answer.is_success or answer.status_code == httpx.codes.NOT_FOUND:
                return usual
        return usual / 10
