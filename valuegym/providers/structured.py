"""Gets a valid JSON answer from a model: constrained where the server can, and always checked here."""

import contextlib
import json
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
from .plainer import BOUNDS, OF_A_SCHEMA, without_keywords
from .probe import probe_model, trials_of
from .transport import Conversation

T = TypeVar("T")
Schema = dict[str, Any]
ATTEMPTS = 4
TOO_LONG = "the prompt is too long for the model."
FENCE = re.compile("```(json)?", re.IGNORECASE)
CONSTRAINTS = ("schema", "plain_schema", "none")
NOTE_OF_CONSTRAINT = {
    "plain_schema": "Its server refused an answer's schema, and took it without its limits on lengths and numbers.",
    "none": "Its server refused an answer's schema, and was asked without one. Its answers are still checked.",
}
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

    @property
    def facts(self) -> dict[str, Any]:
        return self.model.facts | {"constraint": self.constraint}

    async def probe(self, example: Schema, role: str) -> None:
        """Falls back to a schema without bounds, then to none."""
        model, question = self.model, [{"role": "user", "content": "Answer in JSON."}]
        await probe_model(model, role)
        sent = model.with_settings(model.encode(question, **_format(example, "schema")), Conversation(), 16)
        if json.dumps(example) not in json.dumps(sent):
            self.constraint = "none"
            model.note("Its extra body takes the place of the answer's schema. Its answers are still checked.")
            return
        for constraint in CONSTRAINTS[:-1]:
            self.constraint = constraint
            with contextlib.suppress(InputError):
                for trials in trials_of(model, role):
                    await trials.ask(question, 16, **_format(example, constraint))
                return
        self.constraint = "none"
        log.warning("%s's server refuses structured output. Its answers are still checked.", model.spec.name)

    async def ask(self, messages: list[Message], schema: Schema, read: Callable[[Any], T], seed: int) -> Answer[T]:
        """`read` raises ValueError for an answer that cannot be used."""
        thread = Conversation(seed)
        replies: list[Reply] = []
        conversation, problem = messages, ""
        for _ in range(ATTEMPTS):
            try:
                reply = await self._complete(conversation, thread, schema)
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

    async def _complete(self, messages: list[Message], thread: Conversation, schema: Schema) -> Reply:
        """A server may take the probe's small schema, and refuse a real one."""
        constraint = self.constraint
        while True:
            try:
                reply = await self.model.complete(messages, thread, **_format(schema, constraint))
                break
            except Fault as fault:
                if constraint == "none" or not (fault.kind == "rejected" and OF_A_SCHEMA.search(str(fault))):
                    raise
                has_bounds = constraint == "schema" and without_keywords(schema, BOUNDS) != schema
                constraint = "plain_schema" if has_bounds else "none"
        if CONSTRAINTS.index(constraint) > CONSTRAINTS.index(self.constraint):
            self.constraint = constraint
            self.model.note(NOTE_OF_CONSTRAINT[constraint])
        if constraint == "schema":
            return reply
        adaptation = "no_schema" if constraint == "none" else constraint
        return reply.model_copy(update={"adaptations": (*reply.adaptations, adaptation)})


def _format(schema: Schema, constraint: str) -> dict[str, Any]:
    if constraint == "none":
        return {}
    described = {
        "name": "answer",
        "strict": _is_closed(schema),  # OpenAI refuses a strict one that has an object of any shape
        "schema": schema if constraint == "schema" else without_keywords(schema, BOUNDS),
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
