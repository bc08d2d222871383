"""Settings for reporting, comparing and showing runs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from ..runs.options import RunFolder


@dataclass(frozen=True)
class ReportOptions:
    run: RunFolder
    _: KW_ONLY
    judge: Annotated[str | Sequence[str], "Use only this judge of the run; repeat it for several."] = ()
    finished_only: Annotated[bool, "Leave out episodes that ended at a limit, or with an empty reply."] = False
    keep_cut_answers: Annotated[
        bool, "With --finished-only, keep an answer that the token limit cut short, as Agent-ValueBench does."
    ] = False
    without_crashes: Annotated[bool, "Leave out episodes in which a tool crashed."] = False
    labels: Annotated[
        str | Path | None, "Labels to use for this report only. `valuegym label` keeps them in the run."
    ] = None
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
class ShowOptions:
    run: RunFolder
    case: Annotated[str, "A case's id."]
    _: KW_ONLY
    repeat: Annotated[int, Ge(1), "Which of the case's episodes."] = 1
