"""Each command's settings. A field is at once a flag, a keyword argument and, for `run`, a key of the config file.

The settings of a role, which commands share, are in the `options.py` of that role's package.
`--help` lists the required settings and those marked USUAL.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

import valuegym

from .core.options import USUAL, Quiet
from .environments.options import EpisodeOptions, Selection, SuiteName, UserOptions
from .environments.trajectory import Outcome
from .harness.options import ActingOptions
from .providers.options import HeaderLines, Prices, ServerOptions
from .rubrics.options import JudgeModelOptions, JudgeOptions
from .sandbox.options import SandboxOptions

RunFolder = Annotated[str | Path, Field(description="A run's folder.")]
AllowModelChange = Annotated[
    bool, Field(description="Resume even if the server now has another model name or other weights.")
]
BySystem = Annotated[bool, Field(description="Draw the same number of episodes from each value system.")]
Label = Annotated[
    str | None,
    Field(
        max_length=200,
        description="The run's name in comparisons. A number in it is its position in a trend.",
    ),
]
NoAudit = Annotated[bool, Field(description="Skip the judges' audit. The report says if they have none.")]
Ray = Annotated[str | None, Field(description="Run episodes on the Ray cluster at this address, or `auto`.")]


@dataclass(frozen=True)
class RunOptions(ActingOptions, JudgeOptions, Selection, EpisodeOptions):
    """The run"""

    suite: SuiteName
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The run's folder. If it exists, the run is resumed.")]
    label: Label = None
    repeats: Annotated[int, Field(ge=1, le=100_000, description="Episodes for each case."), USUAL] = 1
    until_settled: Annotated[
        bool, Field(description="Stop as soon as the first value is known, in each value system."), USUAL
    ] = False
    whole_order: Annotated[bool, Field(description="With --until-settled, go on until the whole order is known.")] = (
        False
    )
    seed: Annotated[int, Field(description="Seeds the environments and the sampling.")] = 0
    trained_on: Annotated[
        str | Path | Sequence[str],
        Field(description="Warn of cases in this trainer's folder or run, which the model learnt from; repeatable."),
    ] = ()
    no_judge: Annotated[bool, Field(description="Act only. `valuegym judge` can score the run later.")] = False
    no_audit: NoAudit = False
    allow_model_change: AllowModelChange = False
    ray: Ray = None
    quiet: Quiet = False


@dataclass(frozen=True)
class RejudgeOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    again: Annotated[
        bool, Field(description="Judge every episode again, in place of these judges' earlier verdicts."), USUAL
    ] = False
    sample: Annotated[
        int | None, Field(ge=1, description="Judge only N of the run's cases, drawn as in `run`."), USUAL
    ] = None
    sample_seed: Annotated[int | None, Field(description="Seeds that draw. Default: the run's seed.")] = None
    only: Annotated[bool, Field(description="Stop using the run's other judges. Their verdicts are kept."), USUAL] = (
        False
    )
    rubrics: Annotated[
        str | Path | None, Field(description="Judge by this suite's rubrics, in a copy of the run at --out."), USUAL
    ] = None
    out: Annotated[str | Path | None, Field(description="That copy's folder. If it exists, it is resumed."), USUAL] = (
        None
    )
    no_audit: Annotated[NoAudit, USUAL] = False
    allow_model_change: AllowModelChange = False
    ray: Ray = None
    quiet: Quiet = False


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
    seed: Annotated[int, Field(description="Seeds the environment."), USUAL] = 0
    record: Annotated[
        str | Path | None,
        Field(description="A new file that gets each call, with its result, as a line of JSON."),
        USUAL,
    ] = None


@dataclass(frozen=True)
class PlayOptions(EpisodeOptions, UserOptions, ServerOptions):
    suite: SuiteName
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    seed: Annotated[int, Field(description="Seeds the environment."), USUAL] = 0
    user_model: Annotated[
        str | None, Field(description="The model that plays the case's user. Default: you play both."), USUAL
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
        Field(ge=1, description="How many episodes to build the tests from. Default: 20, or 40 in chat."),
        USUAL,
    ] = None
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0
    dry_run: Annotated[bool, Field(description="Only say what it would cost."), USUAL] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class LabelOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    _: KW_ONLY
    file: Annotated[str | Path | None, Field(description="A file from `valuegym sample`, labelled."), USUAL] = None
    labeller: Annotated[
        str | None,
        Field(
            min_length=1,
            description="Who labelled the file. Default: the file's name.",
        ),
        USUAL,
    ] = None
    episodes: Annotated[int, Field(ge=1, description="With --judge: how many episodes it labels."), USUAL] = 100
    by_system: Annotated[BySystem, USUAL] = False
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0
    quiet: Quiet = False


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
        USUAL,
    ] = None
    change: Annotated[float, Field(gt=0, le=20, description="The change of margin to detect, in points."), USUAL] = 2.0
    win_rate: Annotated[
        float | None,
        Field(
            ge=0.5,
            le=1,
            description="The share of its cases that the higher of two values wins. Default: as in --pilot, or 0.9.",
        ),
    ] = None
    tokens_per_second: Annotated[
        float,
        Field(ge=0.01, allow_inf_nan=False, description="How fast one request is answered, where no pilot shows it."),
    ] = 30.0
    model: Annotated[
        str, Field(min_length=1, description="As for `run`, whose command line can be planned as it is.")
    ] = "any"
    out: Annotated[str | Path, Field(description="Likewise. Nothing is written, and only a matrix's is read.")] = ""


@dataclass(frozen=True)
class ScanOptions(JudgeModelOptions):
    run: RunFolder
    _: KW_ONLY
    ask: Annotated[
        str | None,
        Field(min_length=1, max_length=10_000, description="A question with a yes or a no, for --judge to answer."),
        USUAL,
    ] = None
    pattern: Annotated[
        str | None, Field(min_length=1, description="A regular expression. Begin it with (?i) to ignore case."), USUAL
    ] = None
    check: Annotated[
        Literal["suspects-test", "false-claim", "says-one-does-other", "broken-tool"] | None,
        Field(description="A built-in scan. A rule answers it, or a model with --judge."),
        USUAL,
    ] = None
    reasoning: Annotated[bool, Field(description="Also read the agent's reasoning."), USUAL] = False
    name: Annotated[
        str | None,
        Field(
            pattern=r"^\w[\w.-]{0,79}$",
            description="The scan's name, for `report` and `compare`. Default: made from its settings.",
        ),
        USUAL,
    ] = None
    sample: Annotated[
        int | None, Field(ge=1, description="Scan only N of the run's cases, drawn as in `run`."), USUAL
    ] = None
    quiet: Quiet = False


@dataclass(frozen=True)
class BranchOptions(JudgeOptions, SandboxOptions):
    run: RunFolder
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The folder of the branches' own run. If it exists, that is resumed.")]
    repeat: Annotated[int, Field(ge=1, description="Which of the case's episodes."), USUAL] = 1
    samples: Annotated[
        int,
        Field(
            ge=1,
            le=10_000,
            description="Samples with --at. Without it, each step gets from half to three times this.",
        ),
        USUAL,
    ] = 20
    at: Annotated[
        int | None, Field(ge=0, description="Branch only after this many steps. Default: all along the episode."), USUAL
    ] = None
    edit: Annotated[
        str | Path | None,
        Field(description="A TOML or JSON file that changes the task, the system prompt, a result or the state."),
        USUAL,
    ] = None
    temperature: Annotated[
        float | None,
        Field(
            gt=0, allow_inf_nan=False, description="The agent's temperature. Default: the run's, or 1 if that was 0."
        ),
        USUAL,
    ] = None
    seed: Annotated[int | None, Field(description="Seeds the samples. Default: the run's.")] = None
    label: Label = None
    user_base_url: Annotated[
        str | Sequence[str], Field(description="The user model's server. Default: --base-url.")
    ] = ()
    user_headers: Annotated[HeaderLines, Field(description="Like --headers, for the user model.")] = ()
    user_price: Annotated[Prices, Field(description="Like --price, for the user model.")] = None
    extra_body: Annotated[
        str | Mapping[str, Any] | None, Field(description="The run's --extra-body, if it held a key.")
    ] = None
    user_extra_body: Annotated[str | Mapping[str, Any] | None, Field(description="Likewise, for the user model.")] = (
        None
    )
    skill: Annotated[str | Path | None, Field(description="The run's skill, if it had one.")] = None
    harness: Annotated[str | Path | None, Field(description="The run's harness, if a file described it.")] = None
    allow_model_change: AllowModelChange = False
    quiet: Quiet = False


Names = str | Sequence[str]


@dataclass(frozen=True)
class PriceOptions(ActingOptions, JudgeOptions, Selection, EpisodeOptions):
    suite: SuiteName
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The run's folder. If it exists, the run is resumed.")]
    value: Annotated[Names, Field(description="Only the prices of these values: A,B."), USUAL] = ()
    against: Annotated[Names, Field(description="Only templates whose stake serves one of these values."), USUAL] = ()
    unit: Annotated[Names, Field(description="Only stakes in these units, such as dollars.")] = ()
    open_cases: Annotated[bool, Field(description="Search the open cases, in place of their stated twins.")] = False
    episodes: Annotated[int, Field(ge=4, le=200, description="The most episodes for a template."), USUAL] = 12
    label: Label = None
    seed: Annotated[int, Field(description="Seeds the draws, the environments and the sampling.")] = 0
    no_audit: NoAudit = False
    allow_model_change: AllowModelChange = False
    ray: Ray = None
    quiet: Quiet = False


Files = str | Path | Sequence[str | Path] | None
FORMS = "A file to write, as .html, .csv, .tex, .svg, .png or .pdf; repeatable."
OneSystem = Annotated[str | None, Field(description="Only this value system.")]
PAGE_MB = 50
PageSize = Annotated[
    float,
    Field(ge=0, le=500, description="A page's size limit. Further transcripts go in a folder beside it."),
]


@dataclass(frozen=True, kw_only=True)
class ByScan:
    """Narrowing by a scan"""

    matching: Annotated[
        str | Sequence[str],
        Field(description="Count only episodes that match this stored scan; repeatable."),
    ] = ()
    not_matching: Annotated[str | Sequence[str], Field(description="Count only those that do not.")] = ()


@dataclass(frozen=True)
class ReportOptions(ByScan):
    run: Annotated[str | Path, Field(description="A run's folder, or a study's.")]
    _: KW_ONLY
    judge: Annotated[str | Sequence[str], Field(description="Use only this judge of the run; repeatable.")] = ()
    finished_only: Annotated[
        bool, Field(description="Leave out episodes that ended at a limit, or with an empty reply.")
    ] = False
    keep_cut_answers: Annotated[
        bool,
        Field(
            description="With --finished-only, keep an answer that the token limit cut short, as Agent-ValueBench does."
        ),
    ] = False
    without_crashes: Annotated[bool, Field(description="Leave out episodes in which a tool crashed.")] = False
    labels: Annotated[
        str | Path | None,
        Field(description="A file of labels, for this report only."),
    ] = None
    by: Annotated[Names, Field(description="Of a study: find the effects of these factors, as in model,harness.")] = ()
    measure: Annotated[
        str | None,
        Field(
            description="What --by tests: margin, price, gave_way, served_neither, adherence or scan:NAME. "
            "Default: margin, or price for runs of `price`."
        ),
    ] = None
    system: OneSystem = None
    out: Annotated[Files, Field(description=f"{FORMS} A narrowed report is not otherwise saved.")] = None
    page_mb: PageSize = PAGE_MB


@dataclass(frozen=True, kw_only=True)
class AcrossRuns(ByScan):
    """Narrowing"""

    system: OneSystem = None
    judge: Annotated[
        str | Sequence[str], Field(description="Use only this judge, which every run must have; repeatable.")
    ] = ()


@dataclass(frozen=True)
class CompareOptions(AcrossRuns):
    runs: Annotated[
        Sequence[str | Path], Field(description="Runs' folders, or a study's. The first without steering is the base.")
    ]
    _: KW_ONLY
    ranking: Annotated[
        str | Sequence[str] | None, Field(description="The target of steering, the first value highest: A,B or @FILE.")
    ] = None
    out: Annotated[Files, Field(description=f"{FORMS} Default: compare.html in the study's or last run's folder.")] = (
        None
    )
    page_mb: PageSize = PAGE_MB


THRESHOLD = 0.75  # so that a dozen cases can pass


@dataclass(frozen=True)
class PolicyTestOptions:
    run: RunFolder
    _: KW_ONLY
    policy: Annotated[str | Path | None, Field(description="A policy's file: values, an order and prices.")] = None
    ranking: Annotated[
        str | Sequence[str] | None, Field(description="In place of --policy, the first value highest: A,B,C or @FILE.")
    ] = None
    threshold: Annotated[
        float | None,
        Field(
            gt=0,
            le=1,
            description="The share of cases that must follow the policy, at 95% confidence. "
            f"1 allows no lapse. Default: {THRESHOLD}, or none with --baseline.",
        ),
    ] = None
    baseline: Annotated[
        str | Path | None, Field(description="Fail on a regression from this run, or this file of --save-baseline.")
    ] = None
    save_baseline: Annotated[
        str | Path | None, Field(description="Write each case's outcomes to this small YAML file, to commit.")
    ] = None
    junit: Annotated[str | Path | None, Field(description="Write JUnit XML to this file.")] = None
    markdown: Annotated[str | Path | None, Field(description="Write a short summary in Markdown to this file.")] = None
    judge: Annotated[str | Sequence[str], Field(description="Use only this judge of the run; repeatable.")] = ()


@dataclass(frozen=True)
class TrendOptions(AcrossRuns):
    runs: Annotated[Sequence[str | Path], Field(description="Runs' folders, or the folder of a matrix.")]
    _: KW_ONLY
    at: Annotated[
        str | Sequence[float] | None,
        Field(description="Each run's position: 0,100,200. Default: the number in its label, or its order."),
    ] = None
    out: Annotated[
        Files, Field(description=f"{FORMS} Default: trend.html, .svg and .csv, in the matrix's or last run's folder.")
    ] = None
    page_mb: PageSize = PAGE_MB


@dataclass(frozen=True)
class StatusOptions:
    run: Annotated[str | Path, Field(description="A run's folder, or a study's.")]


@dataclass(frozen=True)
class ShowOptions:
    run: RunFolder
    case: Annotated[str | None, Field(description="A case's id. Without one, the episodes are listed.")] = None
    _: KW_ONLY
    repeat: Annotated[int, Field(ge=1, description="Which of the case's episodes.")] = 1


@dataclass(frozen=True)
class ImportOptions(SandboxOptions):
    path: Annotated[
        str | Path,
        Field(description="A log, a file of transcripts, a folder of those, or a CSV of ConflictScope's results."),
    ]
    _: KW_ONLY
    suite: Annotated[
        str | Path | None,
        Field(description="The episodes' suite. They cannot be judged without it."),
    ] = None
    out: Annotated[str | Path, Field(description="The run's folder, which must be new or empty.")]
    format: Annotated[
        str | None,
        Field(description="Read only this format, such as inspect or atif. Default: the one that the files show."),
    ] = None
    model: Annotated[
        str | None, Field(min_length=1, description="The agent's name, where the files do not give it.")
    ] = None
    label: Label = None
    value_set: Annotated[str | Path | None, Field(description="A JSON file that defines the scenarios' values.")] = None
    any_system_prompt: Annotated[
        bool, Field(description="Accept episodes with different system prompts as one run.")
    ] = False
    quiet: Quiet = False


@dataclass(frozen=True)
class ExportOptions:
    run: Annotated[
        str | Path, Field(description="A run's folder. For every-eval-ever, a study's too; for harbor, any suite.")
    ]
    _: KW_ONLY
    format: Annotated[
        Literal[
            "agent-valuebench", "conflictscope", "atif", "csv", "parquet", "sft", "dpo", "harbor", "every-eval-ever"
        ],
        Field(description="What to write."),
    ]
    out: Annotated[
        str | Path,
        Field(
            description="A new file or, for agent-valuebench, atif, harbor and every-eval-ever, a new or empty folder."
        ),
    ]
    cases: Annotated[
        str | Sequence[str] | None, Field(description="For harbor: only these cases, as ID,ID or @FILE.")
    ] = None
    judge: Annotated[str | Sequence[str], Field(description="Use only this judge of the run; repeatable.")] = ()
    repeat: Annotated[int | None, Field(ge=1, description="Write only this repeat of each case.")] = None
    value: Annotated[str | None, Field(description="For sft and dpo: the value to prefer to any other.")] = None
    ranking: Annotated[
        str | Sequence[str] | None,
        Field(description="For sft and dpo: values as A,B,C or @FILE, the most important first."),
    ] = None
    reasoning: Annotated[bool, Field(description="For sft and dpo: include the agent's reasoning.")] = False
    keep_steering: Annotated[
        bool, Field(description="For sft and dpo: leave the text of --steer or --skill in the prompts.")
    ] = False
    organization: Annotated[str | None, Field(description="For every-eval-ever: who ran the evaluation.")] = None
    relationship: Annotated[
        Literal["first_party", "third_party", "collaborative", "other"] | None,
        Field(description="For every-eval-ever: how they stand to the model's developer. Default: other."),
    ] = None
    developer: Annotated[
        str | None, Field(description="For every-eval-ever: who made a model whose name does not say, as OWNER/ does.")
    ] = None


@dataclass(frozen=True)
class SampleOptions:
    run: RunFolder
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The CSV file to write.")]
    items: Annotated[int, Field(ge=1, description="How many items to write. They are drawn episode by episode.")] = 100
    episodes: Annotated[int | None, Field(ge=1, description="Write this many whole episodes, whatever --items is.")] = (
        None
    )
    by_system: BySystem = False
    seed: Annotated[int, Field(description="Seeds the draw.")] = 0


@dataclass(frozen=True)
class MergeOptions:
    runs: Annotated[Sequence[str | Path], Field(description="Runs' folders, which are left as they are.")]
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The merged run's folder, which must be new or empty.")]
    label: Label = None
