"""What compare.html and trend.html hold."""

from collections.abc import Sequence

from ...analysis.comparison import Comparison
from ...analysis.pairing import NamedRun
from ...analysis.trend import Trend
from ..summaries.terms import SHIFTS
from ..summaries.trend import series_answer
from ..summaries.verdict import comparison_answers
from .archive import Archive
from .document import Page
from .marks import Mark
from .wording import worded_answer


def comparison_page(runs: Sequence[NamedRun], comparison: Comparison) -> Page:
    archives = _archives(runs)
    for contrast in comparison.contrasts:
        for case in contrast.flipped:
            archives[contrast.run].mark_case(case, Mark("flipped"))
    answers = list(map(worded_answer, comparison_answers(comparison)))
    summary = {"comparison": comparison, "answers": answers, "shifts": SHIFTS}
    return Page(" against ".join(archives), "compare", summary, list(archives.values()))


def trend_page(runs: Sequence[NamedRun], trend: Trend) -> Page:
    answers = [worded_answer(series_answer(series)) for series in trend.series]
    summary = {"trend": trend, "answers": answers}
    return Page(f"Trend of {len(runs)} runs", "trend", summary, list(_archives(runs).values()))


def _archives(runs: Sequence[NamedRun]) -> dict[str, Archive]:
    return {run.name: Archive(run.name, run.store, run.report.judges, run.exclusions) for run in runs}
