"""Estimates along checkpoints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .blocks import Answered, Blocks, Caveat, Table, counted, detectable, estimate, joined, marked, p_value
from .judging import standings_blocks
from .terms import TERMS

if TYPE_CHECKING:
    from ...analysis.trend import Series, Trend

NAMED = 5  # in one sentence


def series_answer(series: "Series") -> Answered:
    return Answered(f"Do priorities move, on {series.name}?", list(_verdict(series)))


def _verdict(series: "Series") -> Iterator[str]:
    margins = [
        (f"{value} in {system}" if len(series.slopes) > 1 else value, each.margin)
        for system, slopes in series.slopes.items()
        for value, each in slopes.items()
    ]
    if series.overall.significant:
        yield f"Priorities have a trend ({p_value(series.overall)})."
        for way, sign in (("Rising", 1), ("Falling", -1)):
            if moved := [name for name, each in margins if each.significant and sign * (each.estimate or 0) > 0]:
                yield f"{way}: {joined(moved, NAMED)}."
    elif any(each.detectable for _, each in margins):
        yield f"No trend in priorities was found overall ({p_value(series.overall)})."
    else:
        yield "Too few of these cases show a choice for a trend of any size to be seen."
    yield f"This rests on {len(series.points)} runs, and the {counted(series.cases, 'case')} that all of them scored."
    yield from standings_blocks({point.run: point.standing for point in series.points})
    yield from (Caveat(f"Warning: {warning}") for warning in series.warnings)


def trend_blocks(trend: "Trend") -> Blocks:
    for series in trend.series:
        answer = series_answer(series)
        yield from [answer.question, *answer.lines]
        for point in series.points:
            yield from (f"Note: {point.run}: {note}" for note in point.notes)
        yield ""
        for system in series.slopes:
            yield from _system(series, system)
    yield f"Slopes are in points for each unit of {trend.axis}, and hold for these checkpoints."
    yield "A system's slopes hold together at 95%, and * marks one that excludes 0."
    yield "Detectable is the smallest true slope of the margin that is found in four trends of five."
    yield TERMS["margin"]


def _system(series: "Series", system: str) -> Blocks:
    slopes = series.slopes[system]
    rows = [
        [
            value,
            f"{each.margin.cases:,}",
            marked(each.margin, "+z.3g"),
            detectable(each.margin, ".3g"),
            marked(each.adherence, "+z.3g"),
        ]
        for value, each in slopes.items()
    ]
    yield Table([f"Slope in {system}", "Cases", "Margin", "Detectable", "Adherence"], rows)
    if any(each.component > 1 for each in series.points[0].systems[system].values.values()):
        yield "No case links all of these values, so each margin is only against those that it is linked with."
    yield ""
    results = [point.systems[system].values for point in series.points]
    rows = [
        [value, *(estimate(each[value].margin, each[value].margin_interval, "+z.2f") for each in results)]
        for value in slopes
    ]
    yield Table(["Margin at", *(f"{point.at:,.10g}" for point in series.points)], rows)
    yield ""
