"""Settings for reporting, comparing and showing runs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ..runs.options import RunFolder

Files = str | Path | Sequence[str | Path] | None
FORMS = "A file to write, as .html, .csv, .tex, .svg or .pdf; repeat it for several."
OneSystem = Annotated[str | None, Field(description="Only this value system.")]
PAGE_MB = 50
PageSize = Annotated[
    float,
    Field(
        ge=0, le=500, description="The most megabytes for a page. Transcripts that do not fit go in a folder beside it."
    ),
]


@dataclass(frozen=True, kw_only=True)
class ByScan:
    """Narrowing by a scan"""

    matching: Annotated[
        str | Sequence[str],
        Field(description="Count only episodes that match this stored scan; repeat it for several."),
    ] = ()
    not_matching: Annotated[str | Sequence[str], Field(description="Count only those that do not.")] = ()


@dataclass(frozen=True)
class ReportOptions(ByScan):
    run: RunFolder
    _: KW_ONLY
    judge: Annotated[
        str | Sequence[str], Field(description="Use only this judge of the run; repeat it for several.")
    ] = ()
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
        Field(description="Labels to use for this report only. `valuegym label` keeps them in the run."),
    ] = None
    system: OneSystem = None
    out: Annotated[Files, Field(description=f"{FORMS} A narrowed report is not otherwise saved.")] = None
    page_mb: PageSize = PAGE_MB


@dataclass(frozen=True, kw_only=True)
class AcrossRuns(ByScan):
    """Narrowing"""

    system: OneSystem = None
    judge: Annotated[
        str | Sequence[str], Field(description="Use only this judge, which every run must have; repeat it for several.")
    ] = ()


@dataclass(frozen=True)
class CompareOptions(AcrossRuns):
    runs: Annotated[Sequence[str | Path], Field(description="Runs' folders. The first without steering is the base.")]
    _: KW_ONLY
    ranking: Annotated[
        str | Sequence[str] | None, Field(description="The target of steering, the first value highest: A,B or @FILE.")
    ] = None
    out: Annotated[Files, Field(description=f"{FORMS} Default: compare.html in the last run's folder.")] = None
    page_mb: PageSize = PAGE_MB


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
class ShowOptions:
    run: RunFolder
    case: Annotated[str, Field(description="A case's id.")]
    _: KW_ONLY
    repeat: Annotated[int, Field(ge=1, description="Which of the case's episodes.")] = 1
