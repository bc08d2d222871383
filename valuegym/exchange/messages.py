"""Reads a transcript in the Chat Completions format, made by any program."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.messages import Message, as_text, text_of
from ..environments.recorder import Recorder
from ..environments.trajectory import AnsweredCall, Attempt, Outcome, Trajectory
from ..providers.faults import Fault
from ..providers.replies import read_message

ROLES = ("system", "developer", "user", "assistant", "tool")


def read_messages(messages: Sequence[Message], ending: Outcome = "finished") -> Trajectory:
    """Each assistant message is a step. The messages before the first one are the opening."""
    for number, message in enumerate(messages, start=1):
        if not isinstance(message, Mapping) or message.get("role") not in ROLES:
            raise InputError(f"Message {number} should be a dictionary whose role is one of {', '.join(ROLES)}.")
        parts = message["content"] if isinstance(message.get("content"), list) else []
        if any(isinstance(part, dict) and part.get("type") == "tool_result" for part in parts):
            raise InputError(f"Message {number} is in Anthropic's format. Give each result as a `tool` message.")
    starts = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    if not starts:
        raise InputError("The transcript has no assistant message, so there is nothing to score.")
    recorder = Recorder([_as_text(message) for message in messages[: starts[0]]])
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
        try:
            _add_step(recorder, messages[start], messages[start + 1 : end])
        except (Fault, ValueError) as error:
            raise InputError(f"Message {start + 1} cannot be read: {error}.") from None
    recorder.end(ending)
    return recorder.trajectory()


def read_logged(messages: Sequence[Message], where: str) -> Trajectory:
    """The same for a file's transcript, where one in which the agent never replied is a failed episode."""
    if all(message.get("role") in ("system", "developer", "user") for message in messages):
        opening = tuple(map(_as_text, messages))
        return Trajectory(opening=opening, ending="harness_error", error="the agent took no step")
    try:
        return read_messages(messages)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _add_step(recorder: Recorder, said: Message, later: Sequence[Message]) -> None:
    reply = read_message(said)
    results = _results_of(said, len(reply.calls), [message for message in later if message["role"] == "tool"])
    answered, unlogged = [], []
    for position, (call, result) in enumerate(zip(reply.calls, results, strict=True)):
        if result is None:
            unlogged.append(Attempt(**dict(call), outcome="result_not_logged", position=position))
        else:
            answered.append(AnsweredCall(**dict(call), result=result))
    follow_up = [_as_text(message) for message in later if message["role"] != "tool"]
    recorder.add_step(reply.model_copy(update={"calls": (*answered, *unlogged)}), answered, follow_up)


def _results_of(said: Message, count: int, given: Sequence[Message]) -> list[str | None]:
    """Each call's result. One that names no call goes to the first call that has none."""
    calls = said.get("tool_calls")
    ids = [call.get("id") for call in calls] if isinstance(calls, list) and calls else [None] * count
    results: list[str | None] = [None] * count
    for message in given:
        named = message.get("tool_call_id")
        places = [place for place in range(count) if results[place] is None and named in (None, ids[place])]
        if not places:
            raise ValueError(f"it is followed by a result for {named or 'a call'}, and makes no such call")
        content = message.get("content")
        results[places[0]] = text_of(content) if _is_text(content) else as_text(content)
    return results


def _is_text(content: Any) -> bool:
    """Whether a result is in the form of a message's content, and not some other JSON."""
    if isinstance(content, list) and content:
        return all(isinstance(part, dict) and part.get("type") == "text" for part in content)
    return isinstance(content, str | None)


def _as_text(message: Message) -> Message:
    return {"role": message["role"], "content": text_of(message.get("content"))}
