"""Reads one JSON object of a suite into a record, with errors that name its file and field."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...core.errors import InputError, explain
from ...core.files import parse_json

Parsed = TypeVar("Parsed", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """A JSON object that is read only when it is needed, and the place to name in its errors."""

    where: str
    read: Callable[[], str]

    def parse(self, model: type[Parsed], **extra: object) -> Parsed:
        try:
            content = parse_json(self.read())
            if not isinstance(content, dict):
                raise InputError(f"{self.where}: should hold one JSON object.")
            misspelt = _misspelt(model, tuple(content))
            if misspelt:
                key, meant = misspelt[0]
                raise InputError(f"{self.where}: there is no field {key}. Did you mean {meant}?")
            return model.model_validate(content | extra)
        except ValidationError as error:
            raise InputError(f"{self.where}: {explain(error)}.") from None
        except ValueError as error:
            raise InputError(f"{self.where}: invalid JSON: {error}.") from None


@cache
def _misspelt(model: type[BaseModel], keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Other keys are ignored, so a slip in an optional one would silently give its default."""
    known = {name: str(field.validation_alias or name) for name, field in model.model_fields.items()}
    absent = [alias for name, alias in known.items() if name not in keys and alias not in keys]
    strange = [key for key in keys if key not in (*known, *known.values())]
    return [(key, meant) for key in strange for meant in absent if _likeness(key, meant) > 0.85]


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()
