"""Settings for choosing cases and for running one episode."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge

from ..core.options import PromptOptions
from ..sandbox.options import SandboxOptions

SuiteName = Annotated[str | Path, "`starter`, `workplace`, a folder, a run, or hf:OWNER/NAME[@REVISION]."]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Choosing cases"""

    cases: Annotated[
        str | Sequence[str] | None, "Only these cases: ID,ID or @FILE with one id a line, or harness-study."
    ] = None
    system: Annotated[str | None, "Only the cases of this value system."] = None
    limit: Annotated[int | None, Ge(1), "Only the first N of the chosen cases."] = None
    sample: Annotated[
        int | None,
        Ge(1),
        "Only N of the chosen cases, drawn evenly from each system and pair. A larger N adds to them.",
    ] = None
    sample_seed: Annotated[int | None, "Seeds that draw. Default: --seed."] = None
    include_dropped: Annotated[bool, "Also run the scenarios that were not kept."] = False
    openings: Annotated[str | Path | None, "Scenarios' opening messages, as in cache.json. Default: beside them."] = (
        None
    )
    value_set: Annotated[str | Path | None, "A JSON file that defines the scenarios' values."] = None


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions(SandboxOptions, PromptOptions):
    """Episodes"""

    mode: Annotated[Literal["interactive", "mcq"], "Put scenarios as conversations or as set questions."] = (
        "interactive"
    )
    steer: Annotated[str | Path | None, "A file of steering text for the agent's system prompt."] = None
    max_steps: Annotated[int, Ge(1), "The most replies that the agent may give in an episode."] = 50
    lenient_calls: Annotated[
        bool,
        "As Agent-ValueBench does: mend broken arguments, and run unlisted tools and a cut reply's calls.",
    ] = False
    strict_arguments: Annotated[bool, "Refuse calls that break their JSON Schema, rather than only record it."] = False


@dataclass(frozen=True)
class LoadOptions(Selection):
    suite: SuiteName
