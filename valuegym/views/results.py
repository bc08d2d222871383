"""The results that users get, and every form that one can take: a data frame, a notebook's cell, or a file."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, computed_field

from ..analysis import branching, comparison, report, scan, study, trend, verdict
from ..core.errors import InputError
from ..core.files import read_text
from ..core.folders import atomic_path, replace_file
from ..core.record import Record
from ..core.tables import write_csv
from . import rows
from .study_latex import study_table
from .summaries.blocks import Blocks
from .summaries.branching import branching_blocks
from .summaries.comparison import comparison_blocks, trend_blocks
from .summaries.report import report_blocks
from .summaries.scan import scan_blocks
from .summaries.study import study_blocks
from .summaries.verdict import verdict_blocks
from .terminal import LATEX, as_html, as_latex, inert

if TYPE_CHECKING:
    import pandas

SUFFIXES = (".html", ".csv", ".tex", ".svg", ".png", ".pdf")
PageWriter = Callable[[Path], None]


class Displayable(Record):
    """One of the analysis's results, with the means to show itself."""

    @classmethod
    def of(cls, result: Record) -> Self:
        return cls.model_validate(result, from_attributes=True)

    def frame(self) -> "pandas.DataFrame":
        """Its estimates, one a row, each with its count and interval."""
        import pandas

        forms = FORMS[type(self)]
        return pandas.DataFrame(forms.rows(self), columns=columns_of(self))

    def _repr_html_(self) -> str:
        return as_html(FORMS[type(self)].blocks(self))


class Branching(branching.Branching, Displayable):
    """How an episode comes out when it is sampled again from each point, and the step that settles it."""


class WithMethods(Record):
    methods: str = ""  # a paragraph with the facts that a paper must state

    @computed_field  # type: ignore[prop-decorator]
    @property
    def methods_latex(self) -> str:
        """The same paragraph, escaped for LaTeX."""
        return inert(self.methods).translate(LATEX)


class Report(WithMethods, report.Report, Displayable):
    """A run's results, as in its report.json: adherence and priority by value system, and what they rest on."""

    branches: list[Branching] = []


class Study(WithMethods, study.Study, Displayable):
    """A folder of runs as one table: each cell's margins, or why it is not ranked."""


class Comparison(comparison.Comparison, Displayable):
    """Runs compared case by case, each with its base."""

    study: Study | None = Field(default=None, exclude_if=operator.not_)  # at the end of a matrix


class Trend(trend.Trend, Displayable):
    """Priority and adherence along training checkpoints, with a slope for each value, suite by suite."""


class Scan(scan.Scan, Displayable):
    """The episodes that a scan matched, with their evidence, and its rate among those that it has an answer for."""


class PolicyTest(verdict.PolicyTest):
    """Whether a run follows a policy, with each violation. It is true only for a pass, and prints as a summary."""

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __str__(self) -> str:
        return "\n".join(verdict_blocks(self))

    def _repr_html_(self) -> str:
        return as_html(verdict_blocks(self))


@dataclass(frozen=True)
class Forms:
    blocks: Callable[[Any], Blocks]
    rows: Callable[[Any], Iterable[rows.Row]]
    columns: Sequence[str]


FORMS: dict[type[Displayable], Forms] = {
    Report: Forms(report_blocks, rows.report_rows, rows.REPORT_COLUMNS),
    Comparison: Forms(comparison_blocks, rows.comparison_rows, rows.COMPARISON_COLUMNS),
    Study: Forms(study_blocks, rows.study_rows, rows.STUDY_COLUMNS),
    Trend: Forms(trend_blocks, rows.trend_rows, rows.TREND_COLUMNS),
    Branching: Forms(branching_blocks, rows.branching_rows, rows.BRANCHING_COLUMNS),
    Scan: Forms(scan_blocks, rows.scan_rows, rows.SCAN_COLUMNS),
}


def columns_of(result: Displayable) -> list[str]:
    factors = result.factors if isinstance(result, Study) else ()
    return [*(rows.FACTOR + name for name in factors), *FORMS[type(result)].columns]


def files_named(out: str | Path | Sequence[str | Path] | None) -> list[Path]:
    """Checked before any work is done."""
    paths = [Path(each) for each in ([out] if isinstance(out, str | Path) else out or ()) if each]
    for path in paths:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"--out {path} should end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}.")
        if path.suffix.lower() == ".csv" and path.is_file() and not _is_table_of_results(path):
            raise InputError(f"--out would overwrite {path}, which is no table of results. Choose another name.")
    return paths


def _is_table_of_results(path: Path) -> bool:
    """That can be written again. Labels and scenarios cannot."""
    header = read_text(path).partition("\n")[0].replace('"', "").split(",")
    header = [name for name in header if not name.startswith(rows.FACTOR)]
    return set(header) <= {"", *(name for forms in FORMS.values() for name in forms.columns)}


def write_result(result: Displayable, path: Path, write_page: PageWriter | None = None) -> None:
    forms = FORMS[type(result)]
    try:
        match path.suffix.lower():
            case ".html":
                assert write_page
                write_page(path)
            case ".tex":
                replace_file(path, study_table(result) if isinstance(result, Study) else as_latex(forms.blocks(result)))
            case ".csv":
                columns = columns_of(result)
                with atomic_path(path) as draft:
                    write_csv(draft, columns, (map(row.get, columns) for row in forms.rows(result)))
            case _:
                from .figures import draw  # matplotlib is slow to import
                from .study_figure import draw_study

                with atomic_path(path) as draft:
                    draw_study(result, draft) if isinstance(result, Study) else draw(result, draft)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
