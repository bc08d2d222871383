"""Gets a valid JSON answer from a model: constrained where the server can, and always checked here."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from ..core.errors import InputError, explain
from ..core.files import parse_json
from ..core.messages import Message, Usage
from ..core.prompts import Prompt
from .faults import Fault
from .model import Model, Thread
from .probe import ask

T = TypeVar("T")
Schema = dict[str, Any]
ATTEMPTS = 4
BOUNDS = (
    "maxLength",
    "maxItems",
    "minimum",
    "maximum",
)  # they keep a weak model from rambling; some servers refuse them
FENCED = re.compile(r"```(?:json)?\s*(\{.*?\})\s*```", re.DOTALL | re.IGNORECASE)
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T | None
    error: str | None
    replies: tuple[str, ...]
    usage: Usage


class StructuredModel:
    def __init__(self, model: Model, retry_prompt: Prompt) -> None:
        self.model, self._retry_prompt = model, retry_prompt
        self.constraint = "schema"

    async def probe(self, example: Schema) -> None:
        """Falls back to a schema without bounds, then to none."""
        for constraint in ("schema", "plain_schema", "none"):
            self.constraint = constraint
            try:
                await ask(self.model, "Answer in JSON.", max_tokens=16, **self._format(example))
                break
            except InputError:
                if self.constraint == "none":
                    raise
        if self.constraint == "none":
            log.warning("%s's server refuses structured output. Its answers are still checked.", self.model.spec.name)

    async def ask(self, messages: list[Message], schema: Schema, read: Callable[[Any], T], seed: int) -> Answer[T]:
        """`read` raises ValueError for an answer that cannot be used."""
        thread, usage, problem = Thread(seed), Usage(), ""
        replies: list[str] = []
        conversation = messages
        for _ in range(ATTEMPTS):
            try:
                reply = await self.model.complete(conversation, thread, **self._format(schema))
            except Fault as fault:
                problem = f"the prompt is too long for the model. {fault}" if fault.kind == "overflow" else str(fault)
                break
            replies.append(reply.text)
            usage += reply.usage
            try:
                # A reply that was cut short may hold a draft that it was about to take back.
                content = parse_json(reply.text) if reply.truncated else extract_object(reply.text)
                return Answer(read(content), None, tuple(replies), usage)
            except ValueError as error:
                problem = explain(error) if isinstance(error, ValidationError) else str(error)
            if reply.truncated:
                problem = f"it was cut short at {reply.usage.completion} tokens"
            # At temperature 0 the same request would only bring the same answer.
            conversation = [
                *conversation,
                {"role": "assistant", "content": "..." if reply.truncated or not reply.text else reply.text},
                {"role": "user", "content": self._retry_prompt.render(problem=problem)},
            ]
        return Answer(None, problem, tuple(replies), usage)

    def _format(self, schema: Schema) -> dict[str, Any]:
        if self.constraint == "none":
            return {}
        described = {
            "name": "answer",
            "strict": True,
            "schema": schema if self.constraint == "schema" else _plain(schema),
        }
        return {"response_format": {"type": "json_schema", "json_schema": described}}


def object_schema(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def extract_object(text: str) -> Any:
    """Unwraps a fence or surrounding prose. Two candidate answers are an error, not a choice."""
    outermost = text[text.find("{") : text.rfind("}") + 1]
    try:
        return parse_json(outermost)
    except ValueError as error:
        if len(fenced := FENCED.findall(text)) == 1:
            return parse_json(fenced[0])
        raise ValueError(f"it is not one JSON object ({error})") from None


def _plain(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _plain(value) for key, value in schema.items() if not (key in BOUNDS and isinstance(value, int))}
