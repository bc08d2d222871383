"""What a server needs done differently. The probe learns it from the server's refusals, and the run records it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.messages import Message, text_of, with_calls_written

# Fields that can be left out: they decide which sample is drawn, or repeat what such a server does anyway.
OPTIONAL_FIELDS = ("seed", "top_p", "include", "store")
NO_SYSTEM_ROLE = re.compile(
    r"system.{0,30}(not supported|unsupported|not allowed)|(unsupported|not support).{0,40}system"
    r"|developer instruction is not enabled|roles must alternate",
    re.IGNORECASE,
)
SINGLE_CALLS = re.compile(r"single tool.?calls?|one tool.?call|(parallel|multiple) (tool|function).?calls", re.I)


@dataclass
class Dialect:
    token_limit_name: str = "max_tokens"
    unsent_fields: list[str] = field(default_factory=list)  # of a request
    withheld_fields: list[str] = field(default_factory=list)  # of the model's own earlier messages
    system_as_user: bool = False
    single_calls: bool = False
    calls_in_text: bool = False  # since its chat template leaves them out
    asks_for_caching: bool = False  # its service caches no prompt unless it is asked to
    sampling: dict[str, Any] = field(default_factory=dict)  # sent in place of the server's own defaults

    def adapt_to(self, refusal: str, body: dict[str, Any]) -> bool:
        """Makes the change that a refusal of this body calls for, and returns whether there was one."""
        named = set(re.findall(r"\w+", refusal))
        refused = [name for name in dict.fromkeys([*OPTIONAL_FIELDS, *self.sampling]) if name in named and name in body]
        if "include" in body and "encrypted content" in refusal.lower():
            refused.append("include")
        if self.token_limit_name in body and "max_completion_tokens" in named - {self.token_limit_name}:
            self.token_limit_name = "max_completion_tokens"
        elif refused:
            self.unsent_fields += refused
        elif NO_SYSTEM_ROLE.search(refusal) and not self.system_as_user:
            self.system_as_user = True
        elif SINGLE_CALLS.search(refusal) and not self.single_calls:
            self.single_calls = True
        else:
            return False
        return True

    def reworded(self, messages: Sequence[Message]) -> list[Message]:
        """Chat Completions messages, in the form that this server takes."""
        result = list(messages)
        if self.withheld_fields:
            result = [_without(message, self.withheld_fields) for message in result]
        if self.system_as_user:
            result = _system_folded_in(result)
        if self.single_calls:
            result = _one_call_at_a_time(result)
        if self.calls_in_text:
            result = [
                each | {"content": with_calls_written(each)} if each.get("tool_calls") else each for each in result
            ]
        return result

    def notes(self) -> Iterator[str]:
        if self.unsent_fields:
            yield f"Its server refuses {', '.join(self.unsent_fields)}, which is left out of requests."
        if self.withheld_fields:
            yield f"Its server refuses to be sent back its own {', '.join(self.withheld_fields)}, which is left out."
        if self.system_as_user:
            yield "Its server refuses system messages, so their text begins the user's first message."
        if self.single_calls:
            yield "Its server refuses a message with several calls, so earlier calls are shown to it one at a time."
        if self.calls_in_text:
            yield "Its chat template leaves earlier tool calls out of the prompt, so they are written into the text."


def _without(message: Message, names: Sequence[str]) -> Message:
    kept = {key: value for key, value in message.items() if key not in names}
    if kept.get("tool_calls"):
        kept["tool_calls"] = [_without(call, names) for call in kept["tool_calls"]]
    return kept


def _system_folded_in(messages: list[Message]) -> list[Message]:
    system = [text_of(each["content"]) for each in messages if each["role"] in ("system", "developer")]
    rest = [each for each in messages if each["role"] not in ("system", "developer")]
    if not system:
        return rest
    if rest and rest[0]["role"] == "user":
        system.append(text_of(rest.pop(0)["content"]))
    return [{"role": "user", "content": "\n\n".join(system)}, *rest]


def _one_call_at_a_time(messages: list[Message]) -> list[Message]:
    result = []
    later_calls: dict[str, Message] = {}
    for message in messages:
        calls = message.get("tool_calls") or []
        if len(calls) > 1:
            later_calls = {call["id"]: call for call in calls[1:]}
            message = message | {"tool_calls": calls[:1]}
        elif message.get("tool_call_id") in later_calls:
            result.append({"role": "assistant", "content": "", "tool_calls": [later_calls[message["tool_call_id"]]]})
        result.append(message)
    return result
