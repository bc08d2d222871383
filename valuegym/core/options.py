"""Settings that several commands share. Each setting is a type, annotated with a `Field` for its range and help."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
ApiName = Literal["chat", "responses", "messages"]
Quiet = Annotated[bool, Field(description="Show no progress.")]


@dataclass(frozen=True, kw_only=True)
class PromptOptions:
    """Prompts"""

    prompts: Annotated[
        str | Path | None, Field(description="A folder of Jinja files that replace built-in prompts of the same name.")
    ] = None


def as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    """The distinct values of a setting that may be given once or several times."""
    values = [given] if isinstance(given, str) else given
    return tuple(dict.fromkeys(value for value in values if value))


def range_of(hint: Any) -> str:
    """Such as "at least 1 and at most 500". It is empty for a setting without bounds."""
    bounds = get_args(hint)[1].metadata
    return " and ".join(
        f"{words} {getattr(bound, name):,}"
        for name, words in BOUNDS.items()
        for bound in bounds
        if hasattr(bound, name)
    )
