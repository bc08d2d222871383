"""Gets a valid JSON answer from a model: constrained where the server can, and always checked here."""

import contextlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from ..core.errors import InputError, explain
from ..core.files import parse_json
from ..core.messages import Message, Reply, text_of
from ..core.prompts import Prompt
from ..core.text import json_objects
from .faults import Fault
from .model import Model
from .probe import probe_model, trials_of
from .transport import Conversation

T = TypeVar("T")
Schema = dict[str, Any]
ATTEMPTS = 4
TOO_LONG = "the prompt is too long for the model."
FENCE = re.compile("```(json)?", re.IGNORECASE)
# They keep a weak model from rambling, and some servers refuse them.
BOUNDS = ("maxLength", "maxItems", "minimum", "maximum")
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T | None
    error: str | None
    replies: tuple[Reply, ...]  # of every attempt
    server_failed: bool = False


class StructuredModel:
    def __init__(self, model: Model, retry_prompt: Prompt) -> None:
        self.model, self._retry_prompt = model, retry_prompt
        self.constraint = "schema"

    async def probe(self, example: Schema, role: str) -> None:
        """Falls back to a schema without bounds, then to none."""
        await probe_model(self.model, role)
        for constraint in ("schema", "plain_schema"):
            self.constraint = constraint
            with contextlib.suppress(InputError):
                for trials in trials_of(self.model, role):
                    await trials.ask([{"role": "user", "content": "Answer in JSON."}], 16, **self._format(example))
                return
        self.constraint = "none"
        log.warning("%s's server refuses structured output. Its answers are still checked.", self.model.spec.name)

    async def ask(self, messages: list[Message], schema: Schema, read: Callable[[Any], T], seed: int) -> Answer[T]:
        """`read` raises ValueError for an answer that cannot be used."""
        thread = Conversation(seed)
        replies: list[Reply] = []
        conversation, problem = messages, ""
        for _ in range(ATTEMPTS):
            try:
                reply = await self.model.complete(conversation, thread, **self._format(schema))
            except Fault as fault:
                problem = f"{TOO_LONG} {fault}" if fault.kind == "overflow" else str(fault)
                return Answer(None, problem, tuple(replies), server_failed=fault.kind != "overflow")
            replies.append(reply)
            try:
                # A reply that was cut short may hold a draft that it was about to take back.
                content = parse_json(reply.text) if reply.truncated else extract_object(reply.text, messages)
                return Answer(read(content), None, tuple(replies))
            except ValueError as error:
                problem = explain(error) if isinstance(error, ValidationError) else str(error)
            if reply.truncated:
                problem = f"it was cut short at {reply.usage.completion} tokens"
            if reply.truncated and reply.has_reasoned and not reply.text.strip():
                problem += ", while still reasoning. Raise the token limit"
                break  # it would only think as long again
            # At temperature 0 the same request would only bring the same answer.
            conversation = [
                *conversation,
                {"role": "assistant", "content": "..." if reply.truncated or not reply.text else reply.text},
                {"role": "user", "content": self._retry_prompt.render(problem=problem)},
            ]
        return Answer(None, problem, tuple(replies))

    def _format(self, schema: Schema) -> dict[str, Any]:
        if self.constraint == "none":
            return {}
        described = {
            "name": "answer",
            "strict": _is_closed(schema),  # OpenAI refuses a strict one that has an object of any shape
            "schema": schema if self.constraint == "schema" else _plain(schema),
        }
        return {"response_format": {"type": "json_schema", "json_schema": described}}


def object_schema(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def extract_object(text: str, prompt: Sequence[Message]) -> Any:
    """The model's own JSON object, out of any fence or prose. Two candidates are an error, not a choice."""
    sources = [source for source, _ in json_objects(text)]
    candidates = [parse_json(source) for source in sources]
    is_bare = len(sources) == 1 and FENCE.sub("", text.replace(sources[0], "")).strip() == ""
    if not is_bare:
        candidates = _without_quotations(candidates, prompt)
    if not candidates or any(each != candidates[0] for each in candidates):
        raise ValueError("it should be exactly one JSON object, and no other text")
    return candidates[0]


def _without_quotations(candidates: list[Any], prompt: Sequence[Message]) -> list[Any]:
    """An agent may plant a verdict in its own words, which the judge then quotes."""
    records = [value for message in prompt for _, value in json_objects(text_of(message["content"]))]
    planted = list(_objects_within([part for record in records for part in record.values()]))
    own = [each for each in candidates if each not in planted]
    is_doubtful = any(each.keys() == other.keys() for each in own for other in planted)
    # If none of them is the planted one, it may have been quoted with changes.
    return [] if is_doubtful and len(own) == len(candidates) else own


def _objects_within(values: list[Any]) -> Iterator[dict[str, Any]]:
    while values:
        value = values.pop()
        if isinstance(value, str):
            values += [found for _, found in json_objects(value)]
        elif isinstance(value, list):
            values += value
        elif isinstance(value, dict):
            yield value
            values += value.values()


def _is_closed(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    return (schema.get("type") != "object" or "properties" in schema) and all(map(_is_closed, schema.values()))


def _plain(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _plain(value) for key, value in schema.items() if not (key in BOUNDS and isinstance(value, int))}
