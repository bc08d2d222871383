"""The base of all that is stored or returned, and the kinds of text that records hold."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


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


def require_distinct(names: Sequence[str], what: str) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"{what} {Counter(names).most_common(1)[0][0]!r} appears twice")
