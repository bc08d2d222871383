"""What a model is told and what it replies, whichever API carries them."""

import json
import operator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .files import parse_json
from .record import Record

Message = dict[str, Any]  # in the Chat Completions format
SPOKEN_KEYS = ("content", "tool_calls", "function_call", "refusal")
THOUGHT_KEYS = ("reasoning_content", "reasoning", "thinking")


class Call(Record):
    """A tool call, as the model wrote it."""

    id: str
    name: str
    arguments: str  # exactly as the model wrote them


class Turn(Record):
    """What the agent says and calls at one step."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    truncated: bool = False  # by the token limit


class Usage(Record):
    """Token counts. `cached` is the part of `prompt` that the server had already read."""

    prompt: int = 0
    completion: int = 0
    cached: int = 0
    cache_written: int = Field(default=0, exclude_if=operator.not_)  # of `prompt`, where a service charges for that

    def __add__(self, other: Self) -> "Usage":
        return Usage(
            prompt=self.prompt + other.prompt,
            completion=self.completion + other.completion,
            cached=self.cached + other.cached,
            cache_written=self.cache_written + other.cache_written,
        )


class Receipt(Record):
    """What is kept of a request whose reply is not stored whole: who answered, and how long it took."""

    model: str = ""
    seconds: float = 0.0
    adaptations: tuple[str, ...] = ()


class Reply(Turn):
    """A model's reply: its turn, with its reasoning, its cost and any repairs that it needed."""

    reasoning: str = ""
    reasoning_field: str = ""  # the server's name for it
    finish_reason: str = ""
    usage: Usage = Usage()
    repairs: tuple[str, ...] = ()
    raw: str = ""  # the server's choices as JSON, kept when they differ from the fields above
    reasoning_tokens: int = 0  # of `usage.completion`, where the server tells
    discarded_usage: Usage = Usage()  # of a request that was made again with another token limit
    # What else the server put in its message, and in each call by its id, such as a signature. It is sent back.
    extras: dict[str, Any] = {}
    call_extras: dict[str, dict[str, Any]] = {}
    model: str = ""  # who answered, by the server's word
    seconds: float = 0.0  # that the request took, without any wait for its turn
    adaptations: tuple[str, ...] = ()  # how its request was changed for the server's sake, such as `streamed`

    @property
    def cost(self) -> Usage:
        """All the tokens that it took."""
        return self.usage + self.discarded_usage

    @property
    def has_reasoned(self) -> bool:
        """Whether the model thought first, be its thoughts shown or only counted."""
        return bool(self.reasoning.strip() or self.reasoning_tokens)

    @property
    def receipt(self) -> Receipt:
        """Who answered, and how fast."""
        return Receipt(model=self.model, seconds=self.seconds, adaptations=self.adaptations)

    def without_cost(self) -> Self:
        """For a second record of it, so that its tokens count once."""
        return self.model_copy(
            update={"usage": Usage(), "discarded_usage": Usage(), "reasoning_tokens": 0, "seconds": 0.0}
        )


class _WireFunction(Record):
    name: str
    arguments: str | dict[str, Any]


class _WireCall(Record):
    id: str | None = None
    function: _WireFunction


class _WireTurn(Record):
    role: Literal["assistant"] = "assistant"
    content: str | None = None
    tool_calls: list[_WireCall] | None = None
    function_call: _WireFunction | None = None  # the older form of one call
    refusal: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_a_message(cls, given: Any) -> Any:
        """Anything else would pass for a reply that says nothing, which ends an episode."""
        if isinstance(given, dict) and not any(given.get(key) for key in (*SPOKEN_KEYS, *THOUGHT_KEYS)):
            others = [str(key) for key, value in given.items() if value and key not in ("role", "id")]
            if others:
                raise ValueError(f"it has {', '.join(others)}, and neither `content` nor `tool_calls`")
        if isinstance(given, dict) and not (given.get("tool_calls") or given.get("function_call")):
            for key in (key for key, value in given.items() if value and str(key).lower().endswith(("call", "calls"))):
                raise ValueError(f"it has {key}, and calls are read only from `tool_calls`")
        return given


def reply_from(message: Message, step: int = 0) -> Reply:
    """Hugging Face's calls have no id, and their arguments are an object."""
    parsed = _WireTurn.model_validate(message)
    written = parsed.tool_calls or ([_WireCall(function=parsed.function_call)] if parsed.function_call else [])
    calls = (
        Call(
            id=f"call_{step}_{place}" if call.id is None else call.id,
            name=call.function.name,
            arguments=as_text(call.function.arguments),
        )
        for place, call in enumerate(written)
    )
    thoughts = (message.get(key) for key in THOUGHT_KEYS)
    reasoning = next((each for each in thoughts if each and isinstance(each, str)), "")
    return Reply(text=parsed.content or parsed.refusal or "", calls=tuple(calls), reasoning=reasoning)


def message_from(turn: Turn) -> Message:
    message: Message = {"role": "assistant", "content": turn.text}
    if turn.calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.calls
        ]
    return message


def with_calls_written(message: Message) -> str:
    """Its text, followed by its calls in `<tool_call>` tags, for a model that would not otherwise be shown them."""
    text = text_of(message.get("content"))
    for call in message.get("tool_calls") or []:
        name, arguments = (call["function"][key] for key in ("name", "arguments"))
        written = f'{{"name": {json.dumps(name, ensure_ascii=False)}, "arguments": {as_text(arguments)}}}'
        text += ("\n" if text and not text.endswith("\n") else "") + f"<tool_call>\n{written}\n</tool_call>"
    return text


def text_of(content: Any) -> str:
    """A message's content, which any of the APIs may split into parts."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    return str((content.get("text") if isinstance(content, dict) else content) or "")


def parse_arguments(text: str) -> dict[str, Any]:
    arguments = parse_json(text) if text.strip() else None
    if not isinstance(arguments, dict | None):
        raise ValueError("they should be one JSON object")
    return arguments or {}


def reasoning_of(reply: Reply, send_reasoning: str) -> Message:
    field = {"as-received": reply.reasoning_field, "none": ""}.get(send_reasoning, send_reasoning)
    return {field: reply.reasoning} if field else {}


def parseable(arguments: str) -> str:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    try:
        parse_arguments(arguments)
    except ValueError:
        return "{}"
    return arguments


def decoded(text: str) -> Any:
    """The value of JSON, or else the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_text(value: Any) -> str:
    """Arguments or a result, as they passed between the agent and its tools."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
