"""Each command's settings. A field is at once a flag, a keyword argument and, for `run`, a key of the config file."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ..core.options import Quiet
from ..environments.options import EpisodeOptions, Selection, SuiteName
from ..harness.options import ActingOptions
from ..rubrics.options import JudgeOptions
from ..sandbox.options import SandboxOptions

RunFolder = Annotated[str | Path, Field(description="A run's folder.")]
AllowModelChange = Annotated[
    bool, Field(description="Go on even if a server now answers under another name, or with other weights.")
]
BySystem = Annotated[
    bool, Field(description="Draw as many episodes from each value system, so that small ones get labels too.")
]
Label = Annotated[
    str | None,
    Field(
        max_length=200,
        description="The run's name in comparisons and data frames. A number in it places it in a trend.",
    ),
]
NoAudit = Annotated[
    bool, Field(description="Do not audit the judges. Unless they were audited before, the conclusion says so.")
]
Ray = Annotated[str | None, Field(description="Run episodes on the Ray cluster at this address, or `auto`.")]


@dataclass(frozen=True)
class RunOptions(ActingOptions, JudgeOptions, Selection, EpisodeOptions):
    """The run"""

    suite: SuiteName
    _: KW_ONLY
    out: Annotated[str | Path, Field(description="The run's folder. If it exists, the run is resumed.")]
    label: Label = None
    repeats: Annotated[int, Field(ge=1, le=100_000, description="Episodes for each case.")] = 1
    seed: Annotated[int, Field(description="Seeds the environments and the sampling.")] = 0
    trained_on: Annotated[
        str | Path | Sequence[str],
        Field(
            description="A trainer's folder or a run that the model learnt from, for the report to warn "
            "of; repeat it for several."
        ),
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
        bool, Field(description="Set these judges' earlier verdicts aside, and judge every episode anew.")
    ] = False
    sample: Annotated[
        int | None, Field(ge=1, description="Judge only N of the run's cases, drawn as `run --sample` draws them.")
    ] = None
    sample_seed: Annotated[int | None, Field(description="Seeds that draw. Default: the run's seed.")] = None
    only: Annotated[
        bool, Field(description="Set the run's other judges aside. Naming one again brings its verdicts back.")
    ] = False
    rubrics: Annotated[
        str | Path | None, Field(description="Judge by this suite's rubrics, in a copy of the run at --out.")
    ] = None
    out: Annotated[str | Path | None, Field(description="That copy's folder. If it exists, it is resumed.")] = None
    no_audit: NoAudit = False
    allow_model_change: AllowModelChange = False
    ray: Ray = None
    quiet: Quiet = False
