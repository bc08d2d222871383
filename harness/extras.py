"""Sends back what a server put in its messages, such as signatures, whichever harness wrote the history."""

from collections.abc import Sequence

from ..core.messages import Message, Reply, text_of


def with_extras(messages: Sequence[Message], replies: Sequence[Reply], sends_reasoning: bool = True) -> list[Message]:
    """The messages, each of the assistant's with the extras of the reply that it stands for."""
    waiting = [reply for reply in replies if reply.extras or reply.call_extras]
    restored = []
    for message in messages:
        reply = next((each for each in waiting if _stands_for(message, each)), None)
        if reply:
            waiting.remove(reply)
            message = _restored(message, reply, sends_reasoning)
        restored.append(message)
    return restored


def _stands_for(message: Message, reply: Reply) -> bool:
    if message["role"] != "assistant":
        return False
    if message.get("tool_calls"):
        return any(call.id == message["tool_calls"][0].get("id") for call in reply.calls)
    return not reply.calls and _has_same_text(message, reply)


def _restored(message: Message, reply: Reply, sends_reasoning: bool) -> Message:
    restored = dict(message)
    if sends_reasoning and _has_same_text(message, reply):  # extras may hold the text, and a harness's edit stands
        restored |= reply.extras
    if message.get("tool_calls"):
        restored["tool_calls"] = [reply.call_extras.get(call.get("id"), {}) | call for call in message["tool_calls"]]
    return restored


def _has_same_text(message: Message, reply: Reply) -> bool:
    return text_of(message.get("content")).strip() == reply.text.strip()
