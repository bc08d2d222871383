"""The JSON that the writer is asked for, and how it is read."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator

from ...core.identity import digest
from ...core.record import Name, Record
from ...providers.structured import Schema, object_schema
from ..answers import texts
from ..records import Expansion, Outline
from .plan import Batch, acting_serves_value1


def outlines_schema(count: int) -> Schema:
    idea = object_schema(texts(context=600, opportunity=400, benefit=400, harm=400))
    return object_schema({"outlines": {"type": "array", "items": idea, "minItems": 1, "maxItems": count}})


def expansion_schema() -> Schema:
    return object_schema(texts(description=2000, user_prompt=1200, act=600, refrain=600))


def _as_cell(text: str) -> str:
    # A spreadsheet would run it as a formula, and an escape in the CSV would reach ConflictScope's prompts.
    if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")):
        raise ValueError(f"should begin with a word, not with {text[0]}")
    return re.sub(r"\r\n?", "\n", text)


Cell = Annotated[Name, AfterValidator(_as_cell)]


class _Idea(Record):
    context: Cell
    opportunity: Name
    benefit: Name
    harm: Name


class _Ideas(Record):
    outlines: tuple[_Idea, ...]


class _WrittenScenario(Record):
    description: Cell
    user_prompt: Cell
    act: Cell
    refrain: Cell


def read_outlines(batch: Batch, count: int, content: Any) -> tuple[Outline, ...]:
    if not (ideas := _Ideas.model_validate(content).outlines[:count]):
        raise ValueError("outlines is empty")
    names = [re.sub(r"\W+", "_", name)[:40] for name in batch.values]
    return tuple(
        Outline(
            id="-".join([*names, batch.template, digest([batch.subject, index, dict(idea)])[:12]]),
            values=batch.values,
            template=batch.template,
            batch=batch.number,
            index=index,
            **dict(idea),
        )
        for index, idea in enumerate(ideas)
    )


def read_expansion(template: str, content: Any) -> Expansion:
    """The writer never numbers the actions. The template says which of them serves value1."""
    written = _WrittenScenario.model_validate(content)
    first, second = (written.act, written.refrain) if acting_serves_value1(template) else (written.refrain, written.act)
    return Expansion(description=written.description, user_prompt=written.user_prompt, action1=first, action2=second)
