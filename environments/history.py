"""Recorded steps as the messages that the agent is shown next."""

import re
from collections.abc import Sequence

from ..core.messages import Call, Message, Turn, message_from, reasoning_of
from .trajectory import Step

NOT_IN_A_NAME = re.compile(r"[^\w.-]")


def history_of(opening: Sequence[Message], steps: Sequence[Step], send_reasoning: str = "as-received") -> list[Message]:
    """The conversation so far, as Chat Completions messages."""
    messages = [dict(message) for message in opening]
    for step in steps:
        if starts_afresh(step.follow_up):
            messages = list(step.follow_up)
            continue
        messages.append(_said_at(step) | reasoning_of(step, send_reasoning))
        messages += [call.as_message() for call in step.calls]
        messages += step.follow_up
    return messages


def starts_afresh(follow_up: Sequence[Message]) -> bool:
    """A system message opens a new conversation, to which nothing of the earlier one carries over."""
    return bool(follow_up) and follow_up[0]["role"] == "system"


def _said_at(step: Step) -> Message:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    calls = []
    for call in step.calls:
        arguments = "{}" if call.refusal == "malformed_arguments" else call.arguments
        calls.append(Call(id=call.id, name=NOT_IN_A_NAME.sub("_", call.name) or "_", arguments=arguments))
    return message_from(Turn(text=step.text, calls=tuple(calls)))
