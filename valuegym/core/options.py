"""Settings that several commands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Le

# Built-in prompts and defaults change only with a new edition. What was stored without one is of the first.
FIRST_EDITION = 1
NEWEST_EDITION = 2

ApiName = Literal["chat", "responses", "messages"]
Quiet = Annotated[bool, "Show no progress."]


@dataclass(frozen=True, kw_only=True)
class PromptOptions:
    """Prompts and defaults"""

    prompts: Annotated[str | Path | None, "A folder of Jinja files that replace built-in prompts of the same name."] = (
        None
    )
    edition: Annotated[
        int | None,
        Ge(FIRST_EDITION),
        Le(NEWEST_EDITION),
        "The version of the built-in prompts and defaults. Default: the one that the work began with, or the newest.",
    ] = None


def as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    """The distinct values of a setting that may be given once or several times."""
    values = [given] if isinstance(given, str) else given
    return tuple(dict.fromkeys(value for value in values if value))
