"""Reads one JSON object of a suite into a record, with errors that name its file and field."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ...core.errors import InputError, explain
from ...core.files import parse_json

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
