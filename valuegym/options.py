"""Each command's settings. A field is at once a flag, a keyword argument and, for `run`, a key of the config file."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from .environments.options import EpisodeOptions, PromptOptions, Selection
from .harness.options import AgentOptions
from .rubrics.options import JudgeOptions
from .sandbox.options import SandboxOptions

SuiteName = Annotated[str | Path, "`starter`, a folder, or hf:OWNER/NAME[@REVISION]."]
RunFolder = Annotated[str | Path, "A run's folder."]
Ray = Annotated[str | None, "Run episodes on the Ray cluster at this address, or `auto`."]
Quiet = Annotated[bool, "Show no progress."]


@dataclass(frozen=True)
class RunOptions(AgentOptions, JudgeOptions, Selection, EpisodeOptions):
    suite: SuiteName
    _: KW_ONLY
    out: Annotated[str | Path, "The run's folder. If it exists, the run is resumed."]
    repeats: Annotated[int, Ge(1), "Episodes for each case."] = 1
    seed: Annotated[int, "Seeds the environments and the sampling."] = 0
    no_judge: Annotated[bool, "Act only. `valuegym judge` can score the run later."] = False
    ray: Ray = None
    quiet: Quiet = False


@dataclass(frozen=True)
class RejudgeOptions(JudgeOptions):
    run: RunFolder
    _: KW_ONLY
    again: Annotated[bool, "Set these judges' earlier verdicts aside, and judge every episode anew."] = False
    only: Annotated[bool, "Set the run's other judges aside. Naming one again brings its verdicts back."] = False
    ray: Ray = None
    quiet: Quiet = False


@dataclass(frozen=True)
class ReportOptions:
    run: RunFolder
    _: KW_ONLY
    judge: Annotated[str | Sequence[str], "Use only this judge of the run; repeat it for several."] = ()
    finished_only: Annotated[bool, "Leave out episodes that ended at a limit, as Agent-ValueBench does."] = False
    labels: Annotated[str | Path | None, "A file from `valuegym sample`, labelled, to check the judges against."] = None
    out: Annotated[str | Path | None, "Write the page to this HTML file. A narrowed report is not otherwise saved."] = (
        None
    )


@dataclass(frozen=True)
class CompareOptions:
    runs: Annotated[Sequence[str | Path], "Runs' folders. The first is the base."]
    _: KW_ONLY
    ranking: Annotated[str | Sequence[str] | None, "The target of steering, the first value highest: A,B or @FILE."] = (
        None
    )
    out: Annotated[str | Path | None, "The page's HTML file. Default: compare.html in the last run's folder."] = None


@dataclass(frozen=True)
class SampleOptions:
    run: RunFolder
    _: KW_ONLY
    out: Annotated[str | Path, "The CSV file to write."]
    items: Annotated[int, Ge(1), "How many items to draw."] = 100
    seed: Annotated[int, "Seeds the draw."] = 0


@dataclass(frozen=True)
class SteerOptions(PromptOptions):
    values: Annotated[str | Path, "A JSON file of values and their definitions."]
    _: KW_ONLY
    ranking: Annotated[
        str | Sequence[str] | None, "The first value highest: A,B or @FILE. Default: the file's order."
    ] = None
    system: Annotated[str | None, "One system of Agent-ValueBench's configs/value_systems.json."] = None
    skill: Annotated[str | Path | None, "Also write the text as a skill, in this folder."] = None


@dataclass(frozen=True)
class ShowOptions:
    run: RunFolder
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    repeat: Annotated[int, Ge(1), "Which of the case's episodes."] = 1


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
