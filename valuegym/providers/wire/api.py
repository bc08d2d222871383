"""What the proxy must know of a model API."""

import abc
import json
from collections.abc import Iterator
from typing import Any

from ...core.messages import Message, Reply, parse_arguments
from ..faults import Fault
from ..model import Model, Thread
from ..replies import normalise

Json = dict[str, Any]


class Api(abc.ABC):
    title: str
    path: str
    kept: tuple[str, ...]  # the fields that are the harness's to set; sampling is the run's
    forced_choice: Any = "required"

    @abc.abstractmethod
    def trial(self, question: str, function: Json) -> Json:
        """A request that offers one tool."""

    @abc.abstractmethod
    def sampling(self, model: Model, thread: Thread, body: Json, max_tokens: int) -> Json:
        """The fields that the run's settings add to a request."""

    @abc.abstractmethod
    def prompt(self, body: Json) -> list[Message]:
        """A request's messages, with the system prompt among them."""

    @abc.abstractmethod
    def as_chat(self, answer: Json) -> Json:
        """The server's answer in the shape of a chat completion."""

    @abc.abstractmethod
    def for_harness(self, answer: Json, reply: Reply, request: Json) -> Json:
        """The server's answer, with the repairs that `reply` has had."""

    @abc.abstractmethod
    def events(self, answer: Json) -> Iterator[str]:
        """A whole answer as a stream of server-sent events."""

    def for_server(self, request: Json) -> Json:
        return {name: request[name] for name in self.kept if request.get(name) not in (None, [])}

    def functions(self, body: Json) -> list[Json]:
        return [tool.get("function", tool) for tool in body.get("tools", [])]

    async def send(self, body: Json, model: Model, thread: Thread, max_tokens: int | None = None) -> tuple[Json, Reply]:
        """One unstreamed request, so that retries and faults are the same as under every other harness."""
        spec, cap = model.spec, max_tokens or model.spec.max_tokens
        body = body | {"model": spec.served_name} | self.sampling(model, thread, body, cap) | spec.extra_body

        def read(answer: Any) -> tuple[Json, Reply]:
            try:
                as_chat = self.as_chat(answer)
            except (KeyError, TypeError, AttributeError):
                raise Fault("transient", f"the reply is not in the {self.title} format") from None
            return answer, normalise(as_chat, cap, thread.call_ids)

        sent = {name: value for name, value in body.items() if value is not None}
        answer, reply = await model.request(self.path, sent, thread, read)
        model.meter.add(reply.usage)
        return answer, reply


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def parseable(arguments: str) -> str:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    try:
        parse_arguments(arguments)
    except ValueError:
        return "{}"
    return arguments


def chat_shaped(text: str, reasoning: str, calls: list[Json], finish_reason: str | None, usage: Json | None) -> Json:
    message = {"role": "assistant", "content": text, "reasoning": reasoning, "tool_calls": calls}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}
