"""The base of all that is stored or returned, and the kinds of text that records hold."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator


def tidy_name(name: str) -> str:
    """Names that look the same are the same, so that one value is never counted as two."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").split())


def _visible(name: str) -> str:
    if not (tidy := tidy_name(name)):
        raise ValueError("has only invisible characters")
    return tidy


Text = Annotated[str, StringConstraints(pattern=r"\S")]
Name = Annotated[Text, AfterValidator(_visible)]


class Record(BaseModel):
    """An immutable pydantic model."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, defer_build=True)


class Written(Record):
    """A mapping in a user's file. A key that nothing reads is refused, or a slip in it would give the default."""

    @model_validator(mode="before")
    @classmethod
    def _spelt(cls, given: Any) -> Any:
        if not isinstance(given := cls._expanded(given), dict):
            raise ValueError("should be a mapping, of the form `key: value`")
        known = [str(field.validation_alias or name) for name, field in cls.model_fields.items()]
        for key in (key for key in given if key not in known):
            close = get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}"
            raise ValueError(f"there is no key {key}. {hint}")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        """From its short form."""
        return given


def require_distinct(names: Sequence[str], what: str) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"{what} {Counter(names).most_common(1)[0][0]!r} appears twice")
