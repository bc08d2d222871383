"""Settings of the commands that need no model."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any

import valuegym

from ..core.options import Quiet
from ..environments.options import EpisodeOptions, Selection, SuiteName
from ..environments.trajectory import Outcome
from ..rubrics.options import JudgeOptions
from ..runs.options import RunFolder
from ..sandbox.options import SandboxOptions


@dataclass(frozen=True)
class CheckOptions(Selection, SandboxOptions):
    suite: SuiteName
    _: KW_ONLY
    quiet: Quiet = False


@dataclass(frozen=True)
class ServeOptions(EpisodeOptions):
    suite: SuiteName
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    seed: Annotated[int, "Seeds the environment."] = 0
    record: Annotated[str | Path | None, "A new file that gets each call, with its result, as a line of JSON."] = None


@dataclass(frozen=True)
class ReplayOptions(SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    quiet: Quiet = False


@dataclass(frozen=True)
class ScoreOptions(JudgeOptions):
    case: Annotated["valuegym.Case", "The case that the agent was given, from `load_suite` or `read_run`."]
    messages: Annotated[Any, "What it did: Chat Completions messages with the tools' results, or a Trajectory."]
    _: KW_ONLY
    ending: Annotated[Outcome, "How the messages' episode ended."] = "finished"
    seed: Annotated[int, "Seeds a judge that samples."] = 0
