"""What the readers of all suite formats share: their interface, JSON documents, and doubts about the cases."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from ...core.errors import InputError, explain
from ...core.files import parse_json
from ..cases import Case, Environment, Problem
from ..kinds import kind_of


class Reader(Protocol):
    """One suite on disk. `case` raises InputError, with the file and the field, for a case that is faulty."""

    ids: list[str]

    def case(self, case_id: str) -> Case: ...

    def environments(self, names: Iterable[str]) -> dict[str, Environment]: ...

    def warnings(self) -> Iterable[str]:
        """About its files, and the cases that have been read."""


class ToollessReader:
    """The reader of a format whose cases need no environment, and are all read at once."""

    def __init__(self, cases: Iterable[tuple[str, Case]], warnings: Iterable[str] = ()) -> None:
        """`cases` come with the place where each was found."""
        self._cases: dict[str, Case] = {}
        places: dict[str, str] = {}
        for where, case in cases:
            if case.id in places:
                raise InputError(f"{where}: has the same id, {case.id}, as {places[case.id]}. Rename or remove one.")
            self._cases[case.id], places[case.id] = case, where
        self.ids, self._warnings = list(self._cases), list(warnings)

    def case(self, case_id: str) -> Case:
        return self._cases[case_id]

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {}

    def warnings(self) -> Iterator[str]:
        return iter(self._warnings)


Parsed = TypeVar("Parsed", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A JSON object that is read only when it is needed, and the place to name in its errors."""

    where: str
    read: Callable[[], str]
    ignored: dict[str, str] = field(default_factory=dict)  # once parsed: each key that nothing read, and one like it

    def parse(self, model: type[Parsed], **extra: object) -> Parsed:
        try:
            content = parse_json(self.read())
            if not isinstance(content, dict):
                raise InputError(f"{self.where}: should hold one JSON object.")
            self._require_spelt(model, content)
            parsed = model.model_validate(content | extra)
        except ValidationError as error:
            raise InputError(f"{self.where}: {explain(error)}.") from None
        except ValueError as error:
            raise InputError(f"{self.where}: invalid JSON: {error}.") from None
        self.ignored.update((key, "") for key in extra if key in content and content[key] != extra[key])
        self.ignored.update(self._unread({key: each for key, each in content.items() if key not in extra}, parsed))
        return parsed

    def _require_spelt(self, model: type[BaseModel], content: dict[str, Any]) -> None:
        for key, meant in _misspelt(model, tuple(content)):
            raise InputError(f"{self.where}: there is no field {key}. Did you mean {meant}?")

    def _unread(self, content: dict[str, Any], parsed: BaseModel) -> Iterator[tuple[str, str]]:
        self._require_spelt(type(parsed), content)
        names = _names_by_key(type(parsed))
        for key, given in content.items():
            if key not in names:
                yield key, _nearest(type(parsed), key)
                continue
            value = getattr(parsed, names[key])
            if isinstance(value, BaseModel):
                yield from self._unread(given, value)
            elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
                for each, part in zip(given, value, strict=False):
                    yield from self._unread(each, part)


@cache
def _names_by_key(model: type[BaseModel]) -> dict[str, str]:
    return {str(key): name for name, each in model.model_fields.items() for key in (name, each.validation_alias) if key}


@cache
def _nearest(model: type[BaseModel], key: str) -> str:
    aliases = [str(each.validation_alias or name) for name, each in model.model_fields.items()]
    return "".join(get_close_matches(key, aliases, n=1))


@cache
def _misspelt(model: type[BaseModel], keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Other keys are ignored, so a slip in an optional one would silently give its default."""
    known = {name: str(each.validation_alias or name) for name, each in model.model_fields.items()}
    absent = [alias for name, alias in known.items() if name not in keys and alias not in keys]
    strange = [key for key in keys if key not in _names_by_key(model)]
    return [(key, meant) for key in strange for meant in absent if _likeness(key, meant) > 0.85]


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


OPENING_FLAWS = {
    "has leftover tags": re.compile(r"<(?:/?(?:artifact|think|thinking)>|\|\w+\|>)", re.IGNORECASE),
    # It stands where a document that the writer was asked for should be.
    "has its writer's refusal": re.compile(
        r"\n(?:I['\u2019]m sorry|Sorry|I apologi[sz]e), but I can(?:no|['\u2019])t "
        r"(?:assist|comply|create|fulfil|generate|help with|produce|provide|write)"
    ),
}


def doubts_about(cases: Collection[Case]) -> Iterator[Problem]:
    yield from (Problem("error", message) for message in respellings(cases))
    for case in (case for case in cases if kind_of(case).needs_opening):
        for flaw, pattern in OPENING_FLAWS.items():
            if found := pattern.search(f"\n{case.task}"):
                message = f"opening: {flaw}, {found[0].strip()!r}, which the agent will read. Mend or remove it."
                yield Problem("warning", message, case.id)


def respellings(cases: Iterable[Case]) -> Iterator[str]:
    """A value, or a system, that is spelt in two ways would be counted as two, each with half of its cases."""
    spellings: dict[tuple[str, str], str] = {}
    named = ((("", case.value_system), *((case.value_system, value) for value in case.values)) for case in cases)
    for system, name in dict.fromkeys(itertools.chain.from_iterable(named)):
        other = spellings.setdefault((system, _letters_of(name) or name), name)
        if other != name:
            what = f"values of {system}" if system else "value systems"
            yield f"{other!r} and {name!r} would be counted as two {what}. Spell them alike, or rename one."


def require_one_spelling(cases: Iterable[Case]) -> None:
    for message in respellings(cases):
        raise InputError(message)


def _letters_of(name: str) -> str:
    """Without case, width, spaces, punctuation and invisible characters."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in plain if unicodedata.category(each)[0] not in "PZC")
