"""One server's templates, and the sandboxes that an evaluation holds there."""

import time
from logging import getLogger
from typing import Any

import anyio
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.util import SandboxUnavailableError

from .client import FULL, Address, Client, Refusal
from .config import DAY, ClocheEnvironment
from .leases import Leases
from .minder import TEMPLATE
from .private import PrivateServer

logger = getLogger(__name__)

GONE = (404, 502)


class Server:
    def __init__(self, address: Address, private: PrivateServer | None = None) -> None:
        self.client = Client(address)
        self.private = private
        self.project = ""
        self.users = 0  # sandboxes, with those that are yet to be created
        self._leases = Leases(address)
        self._templates: dict[str, dict[str, Any]] = {}

    async def template_for(self, wanted: ClocheEnvironment) -> dict[str, Any]:
        try:
            self.project = self.project or (await self.client.call("GET", "/v1/me"))["project"]
            template = await self._find_template(wanted)
        except (Refusal, SandboxUnavailableError) as error:
            raise PrerequisiteError(f"cloche: {error}") from None
        if "problem" in template:
            raise PrerequisiteError(f"cloche: {template['problem']}")
        return template

    async def _find_template(self, wanted: ClocheEnvironment) -> dict[str, Any]:
        if self.private:
            return await self._template(TEMPLATE)
        if wanted.policy_file and not wanted.template:
            raise PrerequisiteError(
                f"{self.client.url} takes no policy_file. Have it offered with "
                "`cloche serve --template NAME=FILE`, and add `template: NAME`"
            )
        if wanted.image and not wanted.template:
            return await self._template_with(wanted.image)
        return await self._template(wanted.template or "base")

    async def _template(self, name: str) -> dict[str, Any]:
        if name not in self._templates:
            self._templates[name] = await self.client.call("GET", f"/v1/policies/{name}")
        return self._templates[name]

    async def _template_with(self, image: str) -> dict[str, Any]:
        """Templates differ in what they allow, so it does not choose between two."""
        if not any(_has_image(each, image) for each in self._templates.values()):
            self._templates.clear()  # an admin may have added it since
        listed = (await self.client.call("GET", "/v1/policies"))["policies"]
        templates = [await self._template(each["name"]) for each in listed]
        found = [each for each in templates if _has_image(each, image)]
        if len(found) > 1:
            names = ", ".join(each["name"] for each in found)
            raise PrerequisiteError(f"the templates {names} have {image}; choose with `template`")
        if not found:
            raise PrerequisiteError(
                f"no template at {self.client.url} has the image {image}. Store it there with "
                "`cloche image pull` or `cloche image import`, and have an admin name it in "
                "PUT /v1/policies/NAME"
            )
        return found[0]

    async def create(self, order: dict[str, Any], wait: float) -> str:
        deadline = time.monotonic() + wait
        while True:
            try:
                # Cancelled midway, it would leave a sandbox whose id nobody knows.
                with anyio.CancelScope(shield=True):
                    made = await self.client.call("POST", "/v1/sandboxes", wait=0, json=order)
                    self._leases.hold(made["id"], order["timeout"])
                return str(made["id"])
            except Refusal as refusal:
                if refusal.status != FULL or time.monotonic() >= deadline:
                    raise SandboxUnavailableError(f"cloche: {refusal}") from None
                await anyio.sleep(min(refusal.pause, deadline - time.monotonic()))

    async def end(self, id: str) -> None:
        """One that cannot be ended now ends when its life does."""
        self._leases.drop(id)
        try:
            await self.client.call("DELETE", f"/v1/sandboxes/{id}")
        except (Refusal, SandboxUnavailableError, TimeoutError) as error:
            if not (isinstance(error, Refusal) and error.status in GONE):
                logger.warning(f"cloche could not end sandbox {id}: {error}")

    async def close(self, cleanup: bool = True) -> None:
        await anyio.to_thread.run_sync(self._leases.close)
        left = self._leases.ids()
        try:
            if cleanup:
                for id in left:
                    await self.end(id)
            elif left and self.private:
                print("\nSandboxes end with their private server. To keep them, set CLOCHE_URL.")
            elif left:
                await self._leave(left)
        finally:
            await self.client.close()
            if self.private:
                await anyio.to_thread.run_sync(self.private.stop)

    async def _leave(self, ids: list[str]) -> None:
        print(f"\nThese sandboxes stay at {self.client.url} for a day:")
        for id in ids:
            try:
                await self.client.call("POST", f"/sandboxes/{id}/timeout", json={"timeout": DAY})
                print(f"  {id}")
            except Refusal as refusal:
                logger.warning(f"cloche could not keep sandbox {id}: {refusal}")
        print("End them with `inspect sandbox cleanup cloche [ID]`.")


def _has_image(template: dict[str, Any], image: str) -> bool:
    own = str(template.get("settled", {}).get("image", ""))
    return own.removesuffix(":latest") == image.removesuffix(":latest")
