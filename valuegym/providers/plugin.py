"""Providers of the user's own: any way of reaching a model that can take a Chat Completions request."""

import copy
from typing import Any, Protocol

from ..core.plugins import PlugInGroup
from .faults import Fault
from .server import Server

PROVIDERS = PlugInGroup("provider", "valuegym.providers", "complete", "request")


class Provider(Protocol):
    """A way to reach models. One object serves all of a run's requests, many at once.

    Name a model of it as `module:Class:NAME`, or as `ENTRY:NAME` by an entry point in `valuegym.providers`.
    """

    version: str  # part of the run's configuration

    async def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answers a Chat Completions request with a chat completion.

        A failure is either `{"error": {"code": STATUS, "message": TEXT}}`, which is treated as that HTTP status
        would be, or an exception, after which the request is sent again.
        """


class PlugInServer(Server):
    def __init__(self, name: str, concurrency: int) -> None:
        super().__init__(name, concurrency)
        self._provider: Provider = PROVIDERS.load(name)
        self.has_answered = True

    async def exchange(self, path: str, body: dict[str, Any] | None) -> Any:
        if body is None or path != "/chat/completions":
            raise Fault("rejected", f"the provider {self.label} has only Chat Completions")
        try:
            return await self._provider.complete(copy.deepcopy(body))
        except Exception as error:  # a plug-in can raise anything
            raise Fault("transient", f"{type(error).__name__}: {error}") from None
