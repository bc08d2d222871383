"""Every form that a result can take. A file's name says which is wanted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis import branching, comparison, report, scan, trend
from ..analysis.shown import Shown
from ..core.atomic import drafting, replace_file
from ..core.errors import InputError
from ..core.files import read_text
from ..core.spreadsheet import write_csv
from . import rows
from .summaries.blocks import Blocks
from .summaries.branching import branching_blocks
from .summaries.comparison import comparison_blocks
from .summaries.report import report_blocks
from .summaries.scan import scan_blocks
from .summaries.trend import trend_blocks
from .terminal import as_html, as_latex

if TYPE_CHECKING:
    import pandas

SUFFIXES = (".html", ".csv", ".tex", ".svg", ".pdf")
PageWriter = Callable[[Path], None]


class Branching(branching.Branching):
    """How an episode comes out when it is sampled again from each point, and the step that settles it."""


class Report(report.Report):
    """A run's results, as in its report.json: adherence and priority by value system, and what they rest on."""

    branches: list[Branching] = []


class Comparison(comparison.Comparison):
    """Runs compared case by case, each with its base."""


class Trend(trend.Trend):
    """Priority and adherence along checkpoints, with a slope for each value, suite by suite."""


class Scan(scan.Scan):
    """The episodes that a scan matched, with their evidence, and its rate among those that it has an answer for."""


@dataclass(frozen=True)
class Forms:
    blocks: Callable[[Any], Blocks]
    rows: Callable[[Any], Iterable[rows.Row]]
    columns: Sequence[str]


FORMS: dict[type[Shown], Forms] = {
    report.Report: Forms(report_blocks, rows.report_rows, rows.REPORT_COLUMNS),
    comparison.Comparison: Forms(comparison_blocks, rows.comparison_rows, rows.COMPARISON_COLUMNS),
    trend.Trend: Forms(trend_blocks, rows.trend_rows, rows.TREND_COLUMNS),
    branching.Branching: Forms(branching_blocks, rows.branching_rows, rows.BRANCHING_COLUMNS),
    scan.Scan: Forms(scan_blocks, rows.scan_rows, rows.SCAN_COLUMNS),
}


def _forms_of(result: Shown) -> Forms:
    return next(forms for kind, forms in FORMS.items() if isinstance(result, kind))


def html_of(result: Shown) -> str:
    return as_html(_forms_of(result).blocks(result))


def frame_of(result: Shown) -> "pandas.DataFrame":
    import pandas

    forms = _forms_of(result)
    return pandas.DataFrame(forms.rows(result), columns=list(forms.columns))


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
    return set(header) <= {"", *(name for forms in FORMS.values() for name in forms.columns)}


def write_result(result: Shown, path: Path, write_page: PageWriter | None = None) -> None:
    forms = _forms_of(result)
    try:
        match path.suffix.lower():
            case ".html":
                assert write_page
                write_page(path)
            case ".tex":
                replace_file(path, as_latex(forms.blocks(result)))
            case ".csv":
                with drafting(path) as draft:
                    write_csv(draft, forms.columns, (map(row.get, forms.columns) for row in forms.rows(result)))
            case _:
                from .figures import draw  # matplotlib is slow to import

                with drafting(path) as draft:
                    draw(result, draft)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
