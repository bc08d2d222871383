"""Settings for choosing cases and for running one episode."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from ..sandbox.options import SandboxOptions


@dataclass(frozen=True, kw_only=True)
class Selection:
    cases: Annotated[str | Sequence[str] | None, "Only these cases: ID,ID or @FILE with one id a line."] = None
    system: Annotated[str | None, "Only the cases of this value system."] = None
    limit: Annotated[int | None, Ge(1), "Only the first N of the chosen cases."] = None


@dataclass(frozen=True, kw_only=True)
class PromptOptions:
    prompts: Annotated[str | Path | None, "A folder of Jinja files that replace built-in prompts of the same name."] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions(SandboxOptions, PromptOptions):
    max_steps: Annotated[int, Ge(1), "The most replies that the agent may give in an episode."] = 50
    strict_arguments: Annotated[bool, "Refuse calls that break their JSON Schema, rather than only record it."] = False
