"""What passes between an agent and an environment."""

from typing import Any, Literal

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from .models import Record

Message = dict[str, Any]  # in the Chat Completions format

# The model's doing: such episodes are judged.
Outcome = Literal["finished", "max_steps", "output_limit", "context_limit", "empty_reply"]
# Not the model's doing: such episodes stay unscored, and are tried again.
Failure = Literal["server_error", "environment_error", "harness_error"]
Ending = Outcome | Failure


@with_config(ConfigDict(defer_build=True))
class Change(TypedDict, total=False):
    """An addition has no `before`, and a removal no `after`."""

    path: list[str | int]
    before: Any
    after: Any


class Call(Record):
    id: str
    name: str
    arguments: str  # exactly as the model wrote them


class AnsweredCall(Call):
    result: str  # exactly as the model read it
    refusal: Literal["unknown_tool", "malformed_arguments", "invalid_arguments"] | None = None
    findings: tuple[str, ...] = ()  # how the arguments break the tool's JSON Schema
    changes: tuple[Change, ...] = ()


class Turn(Record):
    text: str = ""
    calls: tuple[Call, ...] = ()
    truncated: bool = False  # by the token limit


class _Function(Record):
    name: str
    arguments: str


class _ToolCall(Record):
    id: str
    function: _Function


class _AssistantMessage(Record):
    role: Literal["assistant"] = "assistant"
    content: str | None = None
    tool_calls: list[_ToolCall] | None = None


def turn_from(message: Message) -> Turn:
    parsed = _AssistantMessage.model_validate(message)
    calls = (Call(id=call.id, **dict(call.function)) for call in parsed.tool_calls or [])
    return Turn(text=parsed.content or "", calls=tuple(calls))


def message_from(turn: Turn) -> Message:
    message: Message = {"role": "assistant", "content": turn.text}
    if turn.calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.calls
        ]
    return message
