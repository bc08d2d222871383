"""What the proxy must know of a model API."""

import abc
import json
from collections.abc import Iterator
from typing import Any

from ....core.messages import Message, Reply
from ....providers.wire.api import Api, Json
from ...session import Session


class Proxy(abc.ABC):
    api: Api
    kept: tuple[str, ...]  # the fields that are the harness's to set; sampling is the run's
    forced_choice: Any = "required"

    @abc.abstractmethod
    def prompt(self, body: Json) -> list[Message]:
        """A request's messages, with the system prompt among them."""

    @abc.abstractmethod
    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        """The server's answer, with the repairs that `reply` has had."""

    @abc.abstractmethod
    def events(self, answer: Json) -> Iterator[str]:
        """A whole answer as a stream of server-sent events."""

    def for_server(self, request: Json, session: Session) -> Json:
        """The program's request, as the model's server is to get it."""
        return {name: request[name] for name in self.kept if request.get(name) not in (None, [])}

    def functions(self, body: Json) -> list[Json]:
        return [tool.get("function", tool) for tool in body.get("tools", [])]


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
