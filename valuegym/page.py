"""report.html: one file that works offline."""

from collections.abc import Iterator

import jinja2

from .comparison import Comparison
from .reporting import Report
from .store import Run

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("valuegym"), autoescape=True, undefined=jinja2.StrictUndefined
)


def render_report(run: Run, report: Report) -> Iterator[str]:
    return _TEMPLATES.get_template("report.html").generate(name=run.folder.resolve().name, report=report)


def render_comparison(named: dict[str, tuple[Run, Report]], comparison: Comparison) -> Iterator[str]:
    return render_report(*next(iter(named.values())))
