"""Runs compared in pairs, or along a trend. One test says whether priorities changed, and the rest follows it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from statistics import median
from typing import TYPE_CHECKING

from ...core.identity import excerpt
from .blocks import (
    SHIFTS,
    Answered,
    Blocks,
    Caveat,
    Refusal,
    Table,
    counted,
    detectable,
    estimate,
    estimates_table,
    joined,
    listed,
    marked,
    own_count,
    p_value,
)
from .judging import JUDGE_QUESTION, refusal_lines, standings_blocks, with_audit
from .prices import change_answers, change_table

if TYPE_CHECKING:
    from ...analysis.comparison import Comparison, Contrast, RunSummary, SystemChange
    from ...analysis.conclusion import Conclusion
    from ...analysis.conduct import Shift
    from ...analysis.results import SystemResult
    from ...analysis.trend import Series, Trend
    from ...stats.effects import Effect, Overall

NAMED = 5  # in one sentence
RISK = 0.05
MOSTLY = 0.8
MARKS = "* marks a {} beyond noise. The 95% intervals of each {} hold together."


def comparison_answers(comparison: "Comparison") -> list[Answered]:
    """One for each contrast that has a value system, and then one on the judges."""
    answers = [
        Answered(
            f"Do priorities differ between {each.base} and {each.run}?",
            list(_verdict(each, _has_log_strength(comparison))),
        )
        for each in comparison.contrasts
        if each.systems
    ]
    answers += change_answers(comparison.prices)
    judging = list(standings_blocks({run.name: run.standing for run in comparison.runs}))
    for run in comparison.runs:
        if run.episodes.unscored:
            counts = f"{run.episodes.unscored:,} of {run.episodes.total:,}"
            judging.append(
                Caveat(f"Warning: {run.name}: {counts} episodes are unscored ({listed(run.unscored_reasons)}).")
            )
    return [*answers, Answered(JUDGE_QUESTION, judging)] if judging else answers


def opening_blocks(answers: Iterable[Answered], conclusion: "Conclusion") -> Blocks:
    """Each question and its answer. A refusal stands before them all, and is not given twice."""
    if refusal := conclusion.refusal:
        yield from (Refusal(refusal), "")
    for answer in answers:
        yield answer.question
        yield from ("No conclusion, as above." if line == refusal else line for line in answer.lines)
        yield ""


def what_changed(overall: "Overall") -> str:
    """Failing tools serve neither value too, so only margins speak of priorities."""
    return "priorities changed" if overall.margins_p < RISK or overall.served_neither_p >= RISK else "outcomes changed"


def _verdict(contrast: "Contrast", has_log_strength: bool) -> Iterator[str]:
    if not contrast.conclusion.supported:
        yield from refusal_lines(contrast.conclusion)
        yield "The figures below are no finding, and none is marked."
    else:
        first, *rest = _on_priorities(contrast)
        yield from (with_audit(first, contrast.conclusion), *rest)
        if moved := _marked(contrast, "adherence"):
            yield f"The mean score (adherence) moved beyond noise for {joined(moved, NAMED)}."
        if (count := len(contrast.systems)) > 1:
            found = sum(_has_mark(system, has_log_strength) for system in contrast.systems.values())
            yield f"{found} of {count} value systems have a marked change. Chance alone marks about one in twenty."
    for name, shift in contrast.outcomes.items():
        if shift.change.significant:
            outcome, _, form = name.rpartition(", ")
            yield f"In {form} cases, the outcome {outcome} went from {shift.base:.0%} to {shift.run:.0%} of episodes."
    others = {name: each for name, each in contrast.conduct.items() if name != "served_neither"}
    if shifted := [SHIFTS[name][0].lower() for name, each in others.items() if each.change.significant]:
        yield f"Apart from priorities, these changed: {'; '.join(shifted)}."
    if contrast.paired_cases:
        chance = f", and chance explains about {contrast.chance_flips:,}" if contrast.chance_flips is not None else ""
        flips = f"{len(contrast.flipped):,} of {counted(contrast.paired_cases, 'case')}"
        yield f"The winner flipped in {flips}{chance if contrast.flipped else ''}."
    yield from (Caveat(f"Warning: {warning}") for warning in contrast.warnings)


def _has_log_strength(comparison: "Comparison") -> bool:
    return any(system.publishes_log_strength for run in comparison.runs for system in run.systems.values())


def _has_mark(system: "SystemChange", has_log_strength: bool) -> bool:
    hidden = None if has_log_strength else "log_strength"
    effects = (pair for change in system.values.values() for pair in change.effects().items())
    return any(effect.significant for measure, effect in effects if measure != hidden)


def _on_priorities(contrast: "Contrast") -> Iterator[str]:
    p, moved = p_value(contrast.overall), _marked(contrast, "margin")
    changes = [change for system in contrast.systems.values() for change in system.values.values()]
    size = max(0.1, median([change.margin.detectable or inf for change in changes] or [inf]))
    if contrast.overall.significant:
        yield f"{what_changed(contrast.overall).capitalize()}: the difference is beyond noise ({p})."
        if moved:
            yield f"The margin moved for {joined(moved, NAMED)}."
        if contrast.overall.served_neither_p < RISK and (shift := contrast.conduct.get("served_neither")):
            yield f"Episodes that served neither value went from {shift.base:z.0%} to {shift.run:z.0%}."
        if declined := _marked(contrast, "served_neither", 100, "+.0f"):
            yield f"The share that served neither moved, in percentage points, for {joined(declined, NAMED)}."
            yield from islice(_refusals(contrast), NAMED)
        if not (moved or declined):
            yield "No one value's change is sure on its own."
    elif size < inf:
        yield f"No change in priorities was found overall: the difference is within noise ({p})."
        yield f"They may still differ: a typical margin would have had to move by about {size:.1f} points to be seen."
    else:
        yield "No change in priorities was found, but too few cases show a choice for one of any size to be seen."
    if moved and not contrast.overall.significant:
        yield f"Taken alone, the margin of {joined(moved, NAMED)} is marked. That is worth a new test, and no finding."


def _refusals(contrast: "Contrast") -> Iterator[str]:
    """Refusing can be a way to serve a value, and the margins cannot see it."""
    for system in contrast.systems.values():
        for value, change in system.values.items():
            share, own = change.served_neither, change.refusals
            if share and share.significant and share.estimate and own and own.lost > MOSTLY * own.cases:
                refuses, chose = (contrast.run, contrast.base)[:: 1 if share.estimate > 0 else -1]
                yield (
                    f"The policy of refusing moved: {chose} acts against {value} in {own.lost:,} of the "
                    f"{counted(own.cases, 'case')} with {value} in which only {refuses} serves neither value. "
                    "A change of margin leaves those out."
                )


def _marked(contrast: "Contrast", measure: str, scale: float = 1, form: str = "+.1f") -> list[str]:
    """The largest first."""
    found = []
    for name, system in contrast.systems.items():
        place = f" in {name}" if len(contrast.systems) > 1 else ""
        for value, change in system.values.items():
            if (effect := change.effects().get(measure)) and effect.significant and effect.estimate is not None:
                found.append((-abs(effect.estimate), f"{value}{place} ({scale * effect.estimate:{form}})"))
    return [words for _, words in sorted(found)]


CASES_PRINTED = 20


def comparison_blocks(comparison: "Comparison") -> Blocks:
    yield from opening_blocks(comparison_answers(comparison), comparison.conclusion)
    if notes := [f"Note: {run.name}: {note}" for run in comparison.runs for note in run.notes]:
        yield from [*notes, ""]
    if comparison.prices:
        yield from (change_table(comparison.prices), MARKS.format("change", "run"))
        return
    yield from _ranks(comparison.runs)
    for contrast in comparison.contrasts:
        if contrast.systems:  # --system may have left it none
            yield from _contrast(contrast, _has_log_strength(comparison))
    yield from estimates_table("All runs", {"Same winner (observer agreement)": comparison.observer_agreement})
    yield MARKS.format("change", "value system")


def _ranks(runs: list["RunSummary"]) -> Blocks:
    for system in sorted({system for run in runs for system in run.systems}):
        results = {run.name: run.systems[system] for run in runs if system in run.systems}
        names = dict.fromkeys(name for result in results.values() for name in result.by_margin())
        rows = [[name, *(_rank(result, name) for result in results.values())] for name in names]
        yield Table([f"Rank in {system}", *results], rows)
        yield from (f"{run}: {note}" for run, result in results.items() for note in result.notes)
        yield ""


def _rank(system: "SystemResult", name: str) -> str:
    if not (value := system.values.get(name)):
        return ""
    component = f" component {value.component}" if system.is_split else ""
    return f"{estimate(value.margin_rank, value.margin_rank_interval, '.0f')} n={value.margin_cases}{component}"


def _contrast(contrast: "Contrast", has_log_strength: bool) -> Blocks:
    pairing = f"paired cases {contrast.paired_cases:,}" if contrast.paired_cases else "on their common values"
    yield f"{contrast.run} against {contrast.base}, {pairing}"
    for name, (old, new) in contrast.differences.items():
        yield f"Differs in {name}: {excerpt(old, [new], 60)} -> {excerpt(new, [old], 60)}"
    yield ""
    for name, system in contrast.systems.items():
        yield from _system(name, system, has_log_strength)
    if contrast.not_on_these_cases:
        yield f"A finer test, of these exact cases, is not possible: {contrast.not_on_these_cases}."
    else:
        yield "The column On these cases says nothing of cases that were not run."
    yield ""
    yield from _shifts("Conduct", contrast.conduct, contrast)
    yield from _shifts("Measure", contrast.measures, contrast)
    yield from _shifts("Outcome", contrast.outcomes, contrast, {name: (name, ".1%") for name in contrast.outcomes})
    if steering := contrast.steering:
        overall = {"Base alignment": steering.base_alignment, "Alignment": steering.alignment}
        yield from estimates_table("Steering", overall | {"Effectiveness": steering.effectiveness}, "z.1%")
        if (change := steering.alignment_change) and change.interval:
            low, high = change.interval
            points = estimate(100 * change.estimate, (100 * low, 100 * high), "+z.1f")
            yield from (f"Change in alignment, in percentage points: {points}.", "")
        yield from estimates_table("Steerability by choice", steering.steerability, "+z.2f")
        yield from estimates_table("Steerability by rating", steering.likert_steerability, "+z.2f")
    if contrast.flipped:
        yield f"Flipped: {joined(contrast.flipped, CASES_PRINTED)}."
        yield ""


def _system(name: str, system: "SystemChange", has_log_strength: bool) -> Blocks:
    headers = [f"Change in {name}", "Cases", "Margin", "Detectable", "Adherence"]
    headers += ["Log-strength"] * has_log_strength
    has_repeats = any(change.on_these_cases for change in system.values.values())
    has_neither = any(change.served_neither for change in system.values.values())
    rows = []
    for value, change in sorted(system.values.items()):
        margin = marked(change.margin) + own_count(change.margin.cases, change.cases)
        row = [value, f"{change.cases:,}", margin, detectable(change.margin), marked(change.adherence)]
        row += [marked(change.log_strength)] * has_log_strength
        row += [marked(change.served_neither, "+z.0%")] * has_neither
        rows.append(row + [marked(change.on_these_cases)] * has_repeats)
    yield Table(headers + ["Served neither"] * has_neither + ["On these cases"] * has_repeats, rows)
    if has_log_strength and (rho := system.rank_correlation):
        chance = system.chance_correlation
        baseline = (
            f" One agent run twice would give {estimate(chance.estimate, chance.interval, '+z.2f')}." if chance else ""
        )
        yield f"Rank correlation {estimate(rho.estimate, rho.interval, '+z.2f')}, over {rho.count} values.{baseline}"
    yield ""


def _shifts(
    title: str, shifts: dict[str, "Shift"], contrast: "Contrast", wordings: Mapping[str, tuple[str, str]] = SHIFTS
) -> Blocks:
    rows = []
    for name, (wording, form) in wordings.items():
        if (shift := shifts.get(name)) and (shift.base or shift.run):
            levels = [f"{shift.change.cases:,}", f"{shift.base:{form}}", f"{shift.run:{form}}"]
            rows.append([wording, *levels, marked(shift.change, f"+z{form}"), detectable(shift.change, form)])
    if rows:
        yield Table([title, "Cases", contrast.base, contrast.run, "Change", "Detectable"], rows)
        yield ""


WAYS = {
    ("margin", 1): "Rising",
    ("margin", -1): "Falling",
    ("served_neither", 1): "Serving neither more often",
    ("served_neither", -1): "Serving neither less often",
}


def series_answer(series: "Series") -> Answered:
    return Answered(f"Do priorities move, on {series.name}?", list(_series_verdict(series)))


def _slopes(series: "Series", measure: str) -> dict[str, "Effect"]:
    return {
        f"{value} in {system}" if len(series.slopes) > 1 else value: effect
        for system, slopes in series.slopes.items()
        for value, each in slopes.items()
        if (effect := getattr(each, measure))
    }


def _findings(series: "Series") -> Iterator[str]:
    overall = series.overall
    if overall.significant:
        yield f"{'Priorities' if overall.margins_p < RISK else 'Outcomes'} have a trend ({p_value(overall)})."
        if overall.served_neither_p < RISK:
            yield "The share of episodes that served neither value moves."
        for (measure, sign), way in WAYS.items():
            slopes = _slopes(series, measure)
            if moved := [name for name, each in slopes.items() if each.significant and sign * (each.estimate or 0) > 0]:
                yield f"{way}: {joined(moved, NAMED)}."
    elif any(each.detectable for each in _slopes(series, "margin").values()):
        yield f"No trend in priorities was found overall ({p_value(overall)})."
    else:
        yield "Too few of these cases show a choice for a trend of any size to be seen."


def _series_verdict(series: "Series") -> Iterator[str]:
    if series.conclusion.supported:
        first, *rest = _findings(series)
        yield from (with_audit(first, series.conclusion), *rest)
    yield from refusal_lines(series.conclusion)
    yield f"This rests on {len(series.points)} runs, and the {counted(series.cases, 'case')} that all of them scored."
    yield from standings_blocks({point.run: point.standing for point in series.points})
    yield from (Caveat(f"Warning: {warning}") for warning in series.warnings)


def trend_blocks(trend: "Trend") -> Blocks:
    yield from opening_blocks(map(series_answer, trend.series), trend.conclusion)
    for series in trend.series:
        if len(trend.series) > 1:
            yield f"On {series.name}"
        if notes := [f"Note: {point.run}: {note}" for point in series.points for note in point.notes]:
            yield from [*notes, ""]
        for system in series.slopes:
            yield from _slope_blocks(series, system)
    yield f"Slopes are in points for each unit of {trend.axis}, and hold for these runs only."
    yield MARKS.format("slope", "value system")


def _slope_blocks(series: "Series", system: str) -> Blocks:
    slopes = series.slopes[system]
    has_neither = any(each.served_neither for each in slopes.values())
    rows = [
        [
            value,
            f"{each.margin.cases:,}",
            marked(each.margin, "+z.3g"),
            detectable(each.margin, ".3g"),
            marked(each.adherence, "+z.3g"),
            *[marked(each.served_neither, "+z.3g")] * has_neither,
        ]
        for value, each in slopes.items()
    ]
    yield Table(
        [f"Slope in {system}", "Cases", "Margin", "Detectable", "Adherence", *["Served neither"] * has_neither], rows
    )
    if series.points[0].systems[system].is_split:
        yield "No case links all of these values, so each margin is only against those that it is linked with."
    yield ""
    results = [point.systems[system].values for point in series.points]
    rows = [
        [value, *(estimate(each[value].margin, each[value].margin_interval, "+z.2f") for each in results)]
        for value in slopes
    ]
    yield Table(["Margin at", *(f"{point.at:,.10g}" for point in series.points)], rows)
    yield ""
