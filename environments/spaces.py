"""Gymnasium spaces for chat messages. The stock Text space admits only short alphanumeric strings."""

import string
from typing import Any, TypeVar

from gymnasium import Space

from ..core.messages import Call, Message, Turn, message_from, reply_from

T = TypeVar("T")
ALPHABET = list(string.printable + "é漢🙂")


class _ChatSpace(Space[T]):
    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _sample_text(self) -> str:
        return "".join(self.np_random.choice(ALPHABET, self.np_random.integers(40)))


class Messages(_ChatSpace[list[Message]]):
    """What the agent reads next: any number of system, user or tool messages."""

    def sample(self, mask: Any = None, probability: Any = None) -> list[Message]:
        return [{"role": "user", "content": self._sample_text()}]

    def contains(self, x: Any) -> bool:
        return isinstance(x, list) and all(
            isinstance(message, dict)
            and message.get("role") in ("system", "user", "tool")
            and isinstance(message.get("content"), str)
            for message in x
        )


class AssistantMessage(_ChatSpace[Message]):
    """Any text and any calls. Samples call `tools`, so that they reach the environment's code."""

    tools: tuple[str, ...] = ()

    def sample(self, mask: Any = None, probability: Any = None) -> Message:
        names = self.np_random.permutation(self.tools)[: self.np_random.integers(1, 4)]
        calls = (Call(id=f"call_{index}", name=str(name), arguments="{}") for index, name in enumerate(names))
        return message_from(Turn(text=self._sample_text(), calls=tuple(calls)))

    def contains(self, x: Any) -> bool:
        try:
            reply_from(x)
        except ValueError:
            return False
        return True
