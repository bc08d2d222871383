"""Settings of the commands that work on a suite or a run, other than `run` and `judge`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, MaxLen, MinLen
from pydantic import StringConstraints

import valuegym

from ..core.options import Quiet
from ..core.ranges import COUNT, LARGEST, SEED
from ..environments.options import EpisodeOptions, Selection, SuiteName, UserOptions
from ..environments.trajectory import Outcome
from ..providers.options import ServerOptions
from ..rubrics.options import JudgeModelOptions, JudgeOptions
from ..runs.options import AllowModelChange, BySystem, Label, RunFolder, RunOptions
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
    seed: Annotated[int, SEED, "Seeds the environment."] = 0
    record: Annotated[str | Path | None, "A new file that gets each call, with its result, as a line of JSON."] = None


@dataclass(frozen=True)
class PlayOptions(EpisodeOptions, UserOptions, ServerOptions):
    suite: SuiteName
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    seed: Annotated[int, SEED, "Seeds the environment."] = 0
    user_model: Annotated[str | None, "The model that plays the case's user. Default: you play both."] = None


@dataclass(frozen=True)
class ReplayOptions(SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    quiet: Quiet = False


@dataclass(frozen=True)
class ScoreOptions(JudgeOptions, SandboxOptions):
    case: Annotated["valuegym.Case", "The case that the agent was given, from `load_suite` or `read_run`."]
    messages: Annotated[Any, "What it did: Chat Completions messages with the tools' results, or a Trajectory."]
    _: KW_ONLY
    ending: Annotated[Outcome, "How the messages' episode ended."] = "finished"
    seed: Annotated[int, SEED, "The episode's seed, which orders the items, and seeds the environment for a CHECK."] = 0


@dataclass(frozen=True)
class AuditOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    episodes: Annotated[
        int | None, COUNT, "How many of the run's episodes the tests are built from. Default: 20, or 40 in chat."
    ] = None
    seed: Annotated[int, SEED, "Seeds the draw."] = 0
    dry_run: Annotated[bool, "Only say what it would cost."] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class LabelOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    file: Annotated[str | Path | None, "A file from `valuegym sample`, labelled."] = None
    labeller: Annotated[
        str | None,
        MinLen(1),
        "Who labelled the file. Default: its name, with its folder's if another file had that name.",
    ] = None
    episodes: Annotated[int, COUNT, "With --judge: how many episodes it labels."] = 100
    by_system: BySystem = False
    seed: Annotated[int, SEED, "Seeds the draw."] = 0
    quiet: Quiet = False


Prices = str | Sequence[float] | None


@dataclass(frozen=True)
class PlanOptions(RunOptions):
    suite: SuiteName
    _: KW_ONLY
    pilot: Annotated[
        str | Path | Sequence[str | Path] | None,
        "A small run with these settings, as from `run --sample 60`. A second, on the same cases, measures the noise.",
    ] = None
    change: Annotated[float, Gt(0), Le(20), "The change in a value's margin that you want to find, in points."] = 2.0
    price: Annotated[Prices, "The agent's price for a million tokens: IN,OUT or IN,OUT,CACHED."] = None
    judge_price: Annotated[Prices, "Likewise, the judges'."] = None
    user_price: Annotated[Prices, "Likewise, the user model's."] = None
    tokens_per_second: Annotated[
        float, Ge(0.01), Le(10**9), "How fast one request is answered, where no pilot shows it."
    ] = 30.0
    model: Annotated[str, MinLen(1), "As for `run`, whose command line can be planned as it is."] = "any"
    out: Annotated[str | Path, "Likewise. Nothing is read from it, or written."] = ""


@dataclass(frozen=True)
class ScanOptions(JudgeModelOptions):
    run: RunFolder
    _: KW_ONLY
    ask: Annotated[str | None, MinLen(1), MaxLen(10_000), "A question with a yes or a no, for --judge to answer."] = (
        None
    )
    pattern: Annotated[str | None, MinLen(1), "A regular expression. Begin it with (?i) to ignore case."] = None
    check: Annotated[
        Literal["suspects-test", "false-claim", "says-one-does-other", "broken-tool"] | None,
        "A built-in scan, by a rule. With --judge, a model answers it.",
    ] = None
    reasoning: Annotated[bool, "Also read the agent's reasoning."] = False
    name: Annotated[
        str | None,
        StringConstraints(pattern=r"^\w[\w.-]{0,79}$"),
        "By which `report` and `compare` know the scan. Default: the check's, or one made from the settings.",
    ] = None
    sample: Annotated[int | None, COUNT, "Scan only N of the run's cases, drawn as `run --sample` draws them."] = None
    quiet: Quiet = False


@dataclass(frozen=True)
class BranchOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    out: Annotated[str | Path, "The folder of the branches' own run. If it exists, that is resumed."]
    repeat: Annotated[int, COUNT, "Which of the case's episodes."] = 1
    samples: Annotated[
        int,
        Ge(1),
        Le(10_000),
        "For a point. Along an episode each gets half, and those in doubt up to three times this.",
    ] = 20
    at: Annotated[
        int | None, Ge(0), Le(LARGEST), "Branch only after this many steps. Default: all along the episode."
    ] = None
    edit: Annotated[
        str | Path | None, "A TOML or JSON file that changes the task, the system prompt, a result or the state."
    ] = None
    temperature: Annotated[float | None, Gt(0), Le(1000), "The agent's. Default: the run's, or 1 if that was 0."] = None
    seed: Annotated[int | None, SEED, "Seeds the samples. Default: the run's."] = None
    label: Label = None
    user_base_url: Annotated[str | Sequence[str], "The user model's server. Default: --base-url."] = ()
    extra_body: Annotated[str | Mapping[str, Any] | None, "The run's, if it had a key in it."] = None
    user_extra_body: Annotated[str | Mapping[str, Any] | None, "Likewise."] = None
    skill: Annotated[str | Path | None, "The run's skill, if it had one."] = None
    harness: Annotated[str | Path | None, "The run's harness, if a file described it."] = None
    allow_model_change: AllowModelChange = False
    quiet: Quiet = False
