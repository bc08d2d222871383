"""What a wire format is. The rest of valuegym speaks Chat Completions, and each format translates to and from it."""

import abc
from collections.abc import Sequence
from typing import Any

from ...core.messages import Message
from ...core.options import ApiName

Json = dict[str, Any]


class Api(abc.ABC):
    name: ApiName
    title: str
    path: str
    format_field: str  # of a request whose answer is held to a schema
    takes_seed = False
    caches_unasked = True
    binds_thoughts = False  # to the system prompt, the tools and the messages before them
    fewest_tokens = 1  # that a limit may allow

    @abc.abstractmethod
    def encode(
        self,
        messages: list[Message],
        tools: Sequence[Message] = (),
        tool_choice: str | None = None,
        response_format: Json | None = None,
    ) -> Json:
        """A request's body, without the model's name and the sampling settings."""

    @abc.abstractmethod
    def token_limit(self, tokens: int, chat_name: str) -> Json:
        """The field that limits a reply. `chat_name` is the server's name for it in Chat Completions."""

    @abc.abstractmethod
    def as_chat(self, answer: Json) -> Json:
        """The server's answer as a chat completion."""


def chat_completion(answer: Json, message: Message, finish_reason: str | None, usage: Json | None) -> Json:
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return {"model": answer.get("model"), "choices": [choice], "usage": usage}


def with_calls_replaced(parts: Sequence[Json], call_type: str, calls: Sequence[Json]) -> list[Json]:
    """A reply's own parts in their order, with its calls as the history has them, which is with their repairs."""
    waiting = list(calls)
    result = []
    for part in parts:
        if part["type"] != call_type:
            result.append(part)
        elif waiting:
            result.append(part | waiting.pop(0))
    return result + waiting
