"""Estimates along checkpoints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .blocks import TERMS, Answered, Blocks, Caveat, Table, counted, detectable, estimate, joined, marked, p_value
from .judging import refusal_lines, standings_blocks, with_audit
from .verdict import NAMED, RISK, opening_blocks

if TYPE_CHECKING:
    from ...analysis.effects import Effect
    from ...analysis.trend import Series, Trend

WAYS = {
    ("margin", 1): "Rising",
    ("margin", -1): "Falling",
    ("served_neither", 1): "More often 0-0",
    ("served_neither", -1): "Less often 0-0",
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
    yield f"Slopes are in points for each unit of {trend.axis}, and hold for these checkpoints."
    yield "A system's slopes hold together at 95%, and * marks one that is shown."
    yield "Detectable is the smallest true slope of the margin that is found in four trends of five."
    yield TERMS["margin"]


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
        [f"Slope in {system}", "Cases", "Margin", "Detectable", "Adherence", *["Share of 0-0"] * has_neither], rows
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
