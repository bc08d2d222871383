"""Estimates along checkpoints."""

from typing import TYPE_CHECKING

from .blocks import Blocks, Table, detectable, estimate, marked, p_value
from .judging import standings_blocks

if TYPE_CHECKING:
    from ...analysis.trend import Series, Trend


def trend_blocks(trend: "Trend") -> Blocks:
    for series in trend.series:
        yield f"{series.name}: {len(series.points)} runs, on the {series.cases:,} cases that all of them scored"
        if series.overall.significant or any(
            each.margin.detectable for slopes in series.slopes.values() for each in slopes.values()
        ):
            found = (
                "Priorities have a trend" if series.overall.significant else "No trend in priorities was found overall"
            )
            yield f"{found} ({p_value(series.overall)})."
        else:
            yield "Too few of these cases show a choice for a trend of any size to be seen."
        yield from standings_blocks({point.run: point.standing for point in series.points})
        for point in series.points:
            yield from (f"Note: {point.run}: {note}" for note in point.notes)
        yield from (f"Warning: {warning}" for warning in series.warnings)
        yield ""
        for system in series.slopes:
            yield from _system(series, system)
    yield f"Slopes are in points for each unit of {trend.axis}, and hold for these checkpoints."
    yield "A system's slopes hold together at 95%, and * marks one that excludes 0."
    yield "Detectable is the smallest true slope of the margin that is found in four trends of five."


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
