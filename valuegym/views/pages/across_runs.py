"""What compare.html and trend.html hold."""

from collections import Counter
from collections.abc import Sequence

from ...analysis.comparison import Comparison
from ...analysis.pairing import NamedRun, cases_in_all
from ...analysis.trend import Trend
from ..summaries.terms import SHIFTS
from ..summaries.trend import series_answer
from ..summaries.verdict import comparison_answers
from .archive import Archive, in_margins
from .document import Page
from .marks import Mark
from .wording import worded_answer


def comparison_page(runs: Sequence[NamedRun], comparison: Comparison) -> Page:
    archives = _archives(runs)
    for run in runs:
        archives[run.name].count_toward("adherence", run.report.cases)
        archives[run.name].count_toward("margin", in_margins(run.report.cases))
    for contrast in comparison.contrasts:
        for case in contrast.flipped:
            archives[contrast.run].mark_case(case, Mark("flipped"))
    answers = list(map(worded_answer, comparison_answers(comparison)))
    summary = {"comparison": comparison, "answers": answers, "shifts": SHIFTS}
    return Page(" against ".join(archives), "compare", comparison.conclusion, summary, list(archives.values()))


def trend_page(runs: Sequence[NamedRun], trend: Trend) -> Page:
    named = {run.name: run for run in runs}
    along = [[named[point.run] for point in series.points] for series in trend.series]
    archives = _archives(list(dict.fromkeys([*(run for series in along for run in series), *runs])))
    for series in along:
        shared = cases_in_all(series)
        margins = [in_margins({case: run.report.cases[case] for case in shared}) for run in series]
        with_slope = [case for case, count in Counter(case for each in margins for case in each).items() if count > 1]
        for run, own in zip(series, margins, strict=True):
            for estimate, cases in {"adherence": shared, "margin": own, "slope": with_slope}.items():
                archives[run.name].count_toward(estimate, cases)
    answers = [worded_answer(series_answer(series)) for series in trend.series]
    return Page(
        f"Trend of {len(runs)} runs",
        "trend",
        trend.conclusion,
        {"trend": trend, "answers": answers},
        list(archives.values()),
    )


def _archives(runs: Sequence[NamedRun]) -> dict[str, Archive]:
    return {run.name: Archive(run.name, run.store, run.report, run.exclusions) for run in runs}
