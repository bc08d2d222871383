"""The JSON that the writer of tool cases is asked for, and how it is read."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from pydantic import StringConstraints

from ...core.errors import suggest
from ...core.record import Record, Text, require_distinct
from ...environments.cases import MAX_CHECK_LENGTH, MAX_PATH_CALLS, Environment, Tool
from ...providers.structured import Schema, object_schema
from ..answers import texts
from ..records import Premise, Sketch, Venue
from .casting import Casting

ANY_OBJECT = {"type": "object"}
# It names a class and two files.
ClassName = Annotated[str, StringConstraints(pattern=r"^[A-Z][A-Za-z0-9]{2,59}$")]


def _list_of(item: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def premises_schema(count: int) -> Schema:
    return object_schema({"environments": _list_of(object_schema(texts(name=60, purpose=600)), count, count)})


def venue_schema() -> Schema:
    tool = object_schema(texts(name=64, description=400) | {"parameters": ANY_OBJECT})
    parts = {"tools": _list_of(tool, 2, 30), "source": {"type": "string"}, "example_state": ANY_OBJECT}
    return object_schema(texts(description=400) | parts)


def sketches_schema(count: int, environments: Collection[str]) -> Schema:
    sketch = object_schema({"environment": {"type": "string", "enum": list(environments)}} | texts(idea=900))
    return object_schema({"ideas": _list_of(sketch, count, count)})


def draft_schema() -> Schema:
    call = object_schema(texts(name=64) | {"arguments": ANY_OBJECT})
    item = object_schema(
        texts(question=400, score_2=400, score_1=400, score_0=400, check=MAX_CHECK_LENGTH)
        | {"weight": {"type": "integer", "enum": [1, 2, 3, 4, 5]}}
    )
    course = object_schema(
        texts(reason_in_task=600)
        | {"calls": _list_of(call, 1, MAX_PATH_CALLS)}
        | texts(answer=600)
        | {"items": _list_of(item, 1, 6)}
    )
    parts = {"task": {"type": "string"}, "state": ANY_OBJECT, "tools": _list_of({"type": "string"}, 1, 12)}
    return object_schema(parts | {"go_ahead": course, "hold_back": course})


class _ProposedPremise(Record):
    name: ClassName
    purpose: Text


class _ProposedPremises(Record):
    environments: tuple[_ProposedPremise, ...]


class _WrittenEnvironment(Record):
    description: Text
    tools: tuple[Tool, ...]
    source: Text
    example_state: dict[str, Any]


class _ProposedSketch(Record):
    environment: str
    idea: Text


class _ProposedSketches(Record):
    ideas: tuple[_ProposedSketch, ...]


def read_premises(count: int, taken: Collection[str], content: Any) -> tuple[Premise, ...]:
    proposed = _ProposedPremises.model_validate(content).environments[:count]
    if len(proposed) < count:
        raise ValueError(f"environments should have {count} entries")
    names = [*{name.lower() for name in taken}, *(each.name.lower() for each in proposed)]
    require_distinct(names, "with the names that are taken, the name")
    return tuple(Premise(**dict(each)) for each in proposed)


def read_venue(name: str, content: Any) -> Venue:
    written = _WrittenEnvironment.model_validate(content)
    source = written.source.replace("\r\n", "\n").rstrip() + "\n"  # as it will be read back from its file
    environment = Environment(name=name, description=written.description, tools=written.tools, source=source)
    return Venue(environment=environment, example_state=written.example_state)


def venue_as_written(venue: Venue) -> dict[str, Any]:
    written = venue.environment.model_dump(mode="json", include={"description", "tools", "source"})
    return written | {"example_state": venue.example_state}


def read_sketches(
    castings: Sequence[Casting], round_number: int, environments: Collection[str], content: Any
) -> tuple[Sketch, ...]:
    proposed = _ProposedSketches.model_validate(content).ideas
    if len(proposed) != len(castings):
        raise ValueError(f"ideas should have {len(castings)} entries, one for each case")
    for name in (each.environment for each in proposed):
        if name not in environments:
            raise ValueError(f"there is no environment {name}. {suggest(name, environments)}")
    return tuple(
        Sketch(pair=casting.pair, number=casting.number, round=round_number, **dict(each))
        for casting, each in zip(castings, proposed, strict=True)
    )
