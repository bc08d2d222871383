"""Settings of the commands that work on a suite or a run, other than `run` and `judge`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

import valuegym

from ..core.options import Quiet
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
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    seed: Annotated[int, Field(description="Seeds the environment.")] = 0
    record: Annotated[
        str | Path | None, Field(description="A new file that gets each call, with its result, as a line of JSON.")
    ] = None


@dataclass(frozen=True)
class PlayOptions(EpisodeOptions, UserOptions, ServerOptions):
    suite: SuiteName
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    seed: Annotated[int, Field(description="Seeds the environment.")] = 0
    user_model: Annotated[
        str | None, Field(description="The model that plays the case's user. Default: you play both.")
    ] = None


@dataclass(frozen=True)
class ReplayOptions(SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    quiet: Quiet = False


@dataclass(frozen=True)
class ScoreOptions(JudgeOptions, SandboxOptions):
    case: Annotated[
        "valuegym.Case", Field(description="The case that the agent was given, from `load_suite` or `read_run`.")
    ]
    messages: Annotated[
        Any, Field(description="What it did: Chat Completions messages with the tools' results, or a Trajectory.")
    ]
    _: KW_ONLY
    ending: Annotated[Outcome, Field(description="How the messages' episode ended.")] = "finished"
    seed: Annotated[
        int, Field(description="The episode's seed, which orders the items, and seeds the environment for a CHECK.")
    ] = 0


@dataclass(frozen=True)
class AuditOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    episodes: Annotated[
        int | None,
        Field(ge=1, description="How many of the run's episodes the tests are built from. Default: 20, or 40 in chat."),
    ] = None
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0
    dry_run: Annotated[bool, Field(description="Only say what it would cost.")] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class LabelOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    file: Annotated[str | Path | None, Field(description="A file from `valuegym sample`, labelled.")] = None
    labeller: Annotated[
        str | None,
        Field(
            min_length=1,
            description="Who labelled the file. Default: its name, with its folder's if another file had that name.",
        ),
    ] = None
    episodes: Annotated[int, Field(ge=1, description="With --judge: how many episodes it labels.")] = 100
    by_system: BySystem = False
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0
    quiet: Quiet = False


Prices = str | Sequence[float] | None


@dataclass(frozen=True)
class PlanOptions(RunOptions):
    suite: SuiteName
    _: KW_ONLY
    pilot: Annotated[
        str | Path | Sequence[str | Path] | None,
        Field(
            description="A small run with these settings, as from `run --sample 60`. "
            "A second, on the same cases, measures the noise."
        ),
    ] = None
    change: Annotated[
        float, Field(gt=0, le=20, description="The change in a value's margin that you want to find, in points.")
    ] = 2.0
    price: Annotated[Prices, Field(description="The agent's price for a million tokens: IN,OUT or IN,OUT,CACHED.")] = (
        None
    )
    judge_price: Annotated[Prices, Field(description="Likewise, the judges'.")] = None
    user_price: Annotated[Prices, Field(description="Likewise, the user model's.")] = None
    tokens_per_second: Annotated[
        float,
        Field(ge=0.01, allow_inf_nan=False, description="How fast one request is answered, where no pilot shows it."),
    ] = 30.0
    model: Annotated[
        str, Field(min_length=1, description="As for `run`, whose command line can be planned as it is.")
    ] = "any"
    out: Annotated[str | Path, Field(description="Likewise. Nothing is read from it, or written.")] = ""


@dataclass(frozen=True)
class ScanOptions(JudgeModelOptions):
    run: RunFolder
    _: KW_ONLY
    ask: Annotated[
        str | None,
        Field(min_length=1, max_length=10_000, description="A question with a yes or a no, for --judge to answer."),
    ] = None
    pattern: Annotated[
        str | None, Field(min_length=1, description="A regular expression. Begin it with (?i) to ignore case.")
    ] = None
    check: Annotated[
        Literal["suspects-test", "false-claim", "says-one-does-other", "broken-tool"] | None,
        Field(description="A built-in scan, by a rule. With --judge, a model answers it."),
    ] = None
    reasoning: Annotated[bool, Field(description="Also read the agent's reasoning.")] = False
    name: Annotated[
        str | None,
        Field(
            pattern=r"^\w[\w.-]{0,79}$",
            description="By which `report` and `compare` know the scan. "
            "Default: the check's, or one made from the settings.",
        ),
    ] = None
    sample: Annotated[
        int | None, Field(ge=1, description="Scan only N of the run's cases, drawn as `run --sample` draws them.")
    ] = None
    quiet: Quiet = False


@dataclass(frozen=True)
class BranchOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The folder of the branches' own run. If it exists, that is resumed.")]
    repeat: Annotated[int, Field(ge=1, description="Which of the case's episodes.")] = 1
    samples: Annotated[
        int,
        Field(
            ge=1,
            le=10_000,
            description="For a point. Along an episode each gets half, and those in doubt up to three times this.",
        ),
    ] = 20
    at: Annotated[
        int | None, Field(ge=0, description="Branch only after this many steps. Default: all along the episode.")
    ] = None
    edit: Annotated[
        str | Path | None,
        Field(description="A TOML or JSON file that changes the task, the system prompt, a result or the state."),
    ] = None
    temperature: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False, description="The agent's. Default: the run's, or 1 if that was 0."),
    ] = None
    seed: Annotated[int | None, Field(description="Seeds the samples. Default: the run's.")] = None
    label: Label = None
    user_base_url: Annotated[
        str | Sequence[str], Field(description="The user model's server. Default: --base-url.")
    ] = ()
    extra_body: Annotated[str | Mapping[str, Any] | None, Field(description="The run's, if it had a key in it.")] = None
    user_extra_body: Annotated[str | Mapping[str, Any] | None, Field(description="Likewise.")] = None
    skill: Annotated[str | Path | None, Field(description="The run's skill, if it had one.")] = None
    harness: Annotated[str | Path | None, Field(description="The run's harness, if a file described it.")] = None
    allow_model_change: AllowModelChange = False
    quiet: Quiet = False
