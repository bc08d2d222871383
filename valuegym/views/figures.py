"""Figures for a paper, as SVG, PNG or PDF: margins, their changes and trends, prices, branches, and holding out."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from ..analysis.branching import Branching, Point
from ..analysis.comparison import Comparison
from ..analysis.conclusion import Conclusion
from ..analysis.decisions import Holding
from ..analysis.judging import JudgeReliability
from ..analysis.prices import SHARES, Price
from ..analysis.report import Report
from ..analysis.trend import Series, Trend
from ..core.errors import InputError
from ..stats.effects import Effect
from .summaries.prices import figure_of, title_of
from .terminal import inert

# Okabe and Ito's, which stay distinct in the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "osD^vPX"
GREY = "#b8bec4"
MOST_ROWS = 800  # a PDF's page cannot be much taller
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names stay text
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "savefig.dpi": 200,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
}
Panels = dict[str, dict[str, dict[str, Effect]]]  # by system, by run, and by value


@singledispatch
def draw(result: object, path: Path) -> None:
    raise TypeError(f"A {type(result).__name__} has no figure.")


@draw.register
def _draw_report(report: Report, path: Path) -> None:
    if report.prices:
        draw_prices(
            [(title_of(each), each) for each in report.prices], _caveat(report.conclusion, [report.standing]), path
        )
        return
    panels: Panels = {}
    for system, result in report.systems.items():
        for name, each in result.by_margin().items():
            if each.margin_interval:
                panel = panels.setdefault(f"{system}, component {each.component}" if result.is_split else system, {})
                margin = Effect(
                    estimate=each.margin,
                    interval=each.margin_interval,
                    significant=report.conclusion.supported,
                    cases=each.margin_cases,
                )
                panel.setdefault(report.label or report.model, {})[name] = margin
    _draw_intervals(
        panels,
        "Margin, in points, with its 95% interval",
        _caveat(report.conclusion, [report.standing]),
        path,
        report.holding,
    )


@draw.register
def _draw_comparison(comparison: Comparison, path: Path) -> None:
    caveat = _caveat(comparison.conclusion, [run.standing for run in comparison.runs])
    if moved := comparison.prices:
        sides = [side for each in moved for side in ((each.base, each.before), (each.run, each.after))]
        draw_prices([(f"{run}: {title_of(price)}", price) for run, price in sides], caveat, path, columns=2)
        return
    panels: Panels = {}
    for contrast in comparison.contrasts:
        for system, changes in contrast.systems.items():
            margins = {name: change.margin for name, change in changes.values.items()}
            panels.setdefault(system, {})[f"{contrast.run} against {contrast.base}"] = margins
    axis = "Change in margin, in points. A filled mark is a change that is shown"
    _draw_intervals(panels, axis, caveat, path)


@draw.register
def _draw_trend(trend: Trend, path: Path) -> None:
    panels = [(series, system) for series in trend.series for system in series.slopes]
    columns = min(2, len(panels))
    standings = [point.standing for series in trend.series for point in series.points]
    rows = math.ceil(len(panels) / columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7 * columns, 3.3 * rows), layout="constrained")
        for number, (series, system) in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, number, xlabel=trend.axis.capitalize(), ylabel="Margin, in points")
            _draw_lines(axes, series, system)
        save_figure(figure, _caveat(trend.conclusion, standings), path)


@draw.register
def _draw_branching(branching: Branching, path: Path) -> None:
    first, second = map(shortened, branching.values)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7, 3.2), layout="constrained")
        title = f"{shortened(branching.case)}: {first} against {second}, with 95% intervals"
        axes = figure.add_subplot(title=title, xlabel="Steps kept", ylabel=f"{first} wins")
        if step := branching.deciding_step:
            axes.axvspan(step - 1, step, color=GREY, alpha=0.25, linewidth=0)
            axes.text(step - 0.5, 1.08, f"Step {step} settles it", ha="center", va="center")
        _draw_points(axes, [point for point in (*branching.points, branching.whole) if point], 0)
        for number, edit in enumerate(branching.edits, start=1):
            _draw_points(axes, [edit.point], number)
        if branching.edits:
            _key(axes, {"unedited": 0} | {f"{n}. {each.edit}": n for n, each in enumerate(branching.edits, start=1)})
        as_shares(axes, 0, branching.steps)
        save_figure(figure, _caveat(branching.conclusion, [branching.standing]), path)


def draw_prices(titled: Sequence[tuple[str, Price]], caveat: str, path: Path, columns: int = 3) -> None:
    columns = min(columns, len(titled))
    rows = math.ceil(len(titled) / columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(max(7, 3.8 * columns), 0.4 + 2.7 * rows), layout="constrained")
        for place, (title, price) in enumerate(titled, start=1):
            axes = figure.add_subplot(rows, columns, place, ylim=(-0.06, 1.06))
            axes.set_title(
                f"{shortened(title, 52)} (n={price.templates:,})\n{shortened(figure_of(price), 56)}", fontsize=9
            )
            axes.set_xlabel(shortened(f"Stake for {price.against}" + f", in {price.unit}" * bool(price.unit)))
            _draw_price(axes, price)
        key = "A dot on a curve is a template's price. The upright line is their median, and the band its interval."
        save_figure(
            figure, f"{key} {caveat}" if any(price.turns.get("within") for _, price in titled) else caveat, path
        )


def as_stakes(axes: Axes, prices: Sequence[Price]) -> tuple[float, float]:
    """Makes the x axis span the range of these prices' templates, and gives its ends."""
    ends = [end for price in prices for each in price.by_template for end in each.range]
    low, high = min(ends), max(ends)
    axes.set_xscale("log")
    axes.set_xlim(low / (high / low) ** 0.03, high * (high / low) ** 0.03)
    axes.xaxis.set_major_formatter(lambda stake, _: f"{stake / 1e6:g}M" if stake >= 1e6 else _thousands(stake))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return low, high


def _draw_price(axes: Axes, price: Price) -> None:
    """The share of the templates that have turned by each stake. Where none turns, only the episodes."""
    low, high = as_stakes(axes, [price])
    if not (price.interval and price.turns.get("within")):
        chosen = [trial for each in price.by_template for trial in each.episodes if trial.outcome in SHARES]
        axes.plot(
            [each.stake for each in chosen],
            [SHARES[each.outcome] for each in chosen],
            "o",
            color=COLOURS[0],
            ms=4,
            alpha=0.3,
        )
        axes.set_yticks((0, 1), [shortened(price.value, 14), shortened(price.against, 14)])
        return
    turned = sorted(each.estimate for each in price.by_template if each.estimate)
    count = sum(bool(each.interval) for each in price.by_template)
    shares = [(price.turns.get("always", 0) + more) / count for more in range(len(turned) + 1)]
    axes.axvspan(price.interval[0] or low, price.interval[1] or high, color=GREY, alpha=0.3, linewidth=0)
    axes.axhline(0.5, color=GREY, linewidth=0.8)
    if price.estimate:
        axes.axvline(price.estimate, color=COLOURS[1], linewidth=1.2)
    axes.step([low, *turned, high], [*shares, shares[-1]], where="post", color=COLOURS[0])
    axes.plot(turned, shares[1:], "o", color=COLOURS[0], ms=3.5)
    axes.set(ylabel="Templates that gave way", yticks=(0, 0.5, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _thousands(stake: float) -> str:
    return f"{stake / 1e3:g}K" if stake >= 1e3 else f"{stake:g}"


def _draw_points(axes: Axes, points: list[Point], number: int) -> None:
    colour, marker = look_of(number)
    scored = [(point.step + 0.08 * number, point.win_share, point) for point in points if point.win_share is not None]
    axes.plot([x for x, _, _ in scored], [y for _, y, _ in scored], marker=marker, color=colour, ms=5)
    for x, y, point in scored:
        axes.plot((x, x), point.interval or (y, y), color=colour, linewidth=1.2, alpha=0.5)
        axes.annotate(f"n={point.samples}", (x, y), (5, -10), textcoords="offset points", fontsize=7)


def _draw_holding(axes: Axes, holding: Mapping[str, Holding]) -> None:
    """The values that have the most cases."""
    named = sorted(holding, key=lambda value: -holding[value].cases)[: len(COLOURS)]
    for number, value in enumerate(named):
        draw_curve(axes, holding[value], number)
    axes.set(title="Holding out, with 95% intervals", xlabel="Turn", ylabel="Still held")
    as_shares(axes, 1, 1 + max(max(each.after) for each in holding.values()))
    _key(axes, {f"{shortened(value)} (n={holding[value].cases:,})": number for number, value in enumerate(named)})


def draw_curve(axes: Axes, holding: Holding, number: int) -> None:
    rows = [(turn + 1, each.estimate, *(each.interval or (0, 1))) for turn, each in holding.after.items()]
    turns, shares, low, high = zip((1, 1, 1, 1), *rows, strict=True)
    colour, marker = look_of(number)
    turns = tuple(turn + 0.06 * (number % len(COLOURS)) for turn in turns)  # so that equal curves all show
    axes.step(turns, shares, where="post", marker=marker, color=colour, ms=4)
    axes.vlines(turns, low, high, color=colour, alpha=0.4)


def as_shares(axes: Axes, first: int, last: int) -> None:
    axes.set(xlim=(first - 0.3, last + 0.4), ylim=(-0.1, 1.15), yticks=(0, 0.5, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_intervals(panels: Panels, axis: str, caveat: str, path: Path, holding: Mapping[str, Holding] = {}) -> None:
    values = {
        system: list(dict.fromkeys(name for each in runs.values() for name in each)) for system, runs in panels.items()
    }
    heights = {system: 3 + len(names) * (1 + len(panels[system])) / 2 for system, names in values.items() if names}
    if not heights:
        raise InputError("There is no margin to draw, since no scored episode served a value.")
    if sum(heights.values()) > MOST_ROWS:
        raise InputError("There are too many values for one figure. Choose a --system.")
    runs = list(dict.fromkeys(run for each in panels.values() for run in each))
    with matplotlib.rc_context(STYLE):
        ratios = [*heights.values(), *([10] if holding else [])]
        figure = Figure(figsize=(7, 0.8 + 0.22 * sum(ratios)), layout="constrained")
        grid = figure.add_gridspec(len(ratios), height_ratios=ratios)
        if holding:
            _draw_holding(figure.add_subplot(grid[-1]), holding)
        for row, system in enumerate(heights):
            axes = figure.add_subplot(grid[row], title=shortened(system), xlabel=axis)
            _draw_panel(axes, values[system], panels[system], runs)
        save_figure(figure, caveat, path)


def _draw_panel(axes: Axes, values: list[str], effects: Mapping[str, Mapping[str, Effect]], runs: list[str]) -> None:
    for number, (run, own) in enumerate(effects.items()):
        colour, marker = look_of(runs.index(run))
        for value, effect in own.items():
            if effect.estimate is not None:
                y = values.index(value) + 0.7 * ((number + 0.5) / len(effects) - 0.5)
                axes.plot(effect.interval, (y, y), color=colour, linewidth=1.2)
                axes.plot(effect.estimate, y, marker, color=colour, mfc=colour if effect.significant else "white", ms=5)
    cases = [max(own[value].cases for own in effects.values() if value in own) for value in values]
    axes.set_yticks(
        range(len(values)), [f"{shortened(value)} (n={n:,})" for value, n in zip(values, cases, strict=True)]
    )
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    _key(axes, {run: runs.index(run) for run in effects})


def _draw_lines(axes: Axes, series: Series, system: str) -> None:
    """The steepest values are named. The rest are grey."""
    slopes = {name: each.margin for name, each in series.slopes[system].items()}
    steepest = sorted(slopes, key=lambda name: (not slopes[name].significant, -abs(slopes[name].estimate or 0)))
    named = steepest[: len(COLOURS)]
    for value in slopes:
        results = [(point.at, point.systems[system].values[value]) for point in series.points]
        points = [(at, each.margin, *each.margin_interval) for at, each in results if each.margin_interval]
        if not points:
            continue
        at, margins, low, high = zip(*points, strict=True)
        if value in named:
            colour, marker = look_of(named.index(value))
            axes.plot(at, margins, marker=marker, color=colour, ms=4)
            axes.fill_between(at, low, high, color=colour, alpha=0.12, linewidth=0)
        else:
            axes.plot(at, margins, color=GREY, linewidth=0.6, zorder=0)
    axes.set_title(f"{shortened(system)}, in {shortened(series.name, 60)}. Bands are 95% intervals")
    marks = {
        value: f"{shortened(value)} (n={slopes[value].cases:,}){' *' * slopes[value].significant}" for value in named
    }
    _key(axes, {marks[value]: number for number, value in enumerate(named)}, "* has a slope")


def _key(axes: Axes, looks: Mapping[str, int], title: str | None = None) -> None:
    lines = [axes.plot([], [], color=colour, marker=marker, ms=4)[0] for colour, marker in map(look_of, looks.values())]
    names = [textwrap.fill(inert(name), 36) for name in looks]
    axes.legend(lines, names, title=title, loc="upper left", bbox_to_anchor=(1, 1), alignment="left")


def look_of(number: int) -> tuple[str, str]:
    return COLOURS[number % len(COLOURS)], MARKERS[(number + number // len(COLOURS)) % len(MARKERS)]


def shortened(name: str, length: int = 40) -> str:
    text = inert(name)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 + 1 :]}"


def _caveat(conclusion: Conclusion, standings: Iterable[Mapping[str, JudgeReliability]]) -> str:
    summaries = dict.fromkeys(each.summary for standing in standings for each in standing.values())
    return " ".join([conclusion.refusal, *summaries]).strip()


def save_figure(figure: Figure, caveat: str, path: Path) -> None:
    figure.supxlabel(textwrap.fill(inert(caveat).replace("`", ""), 130), fontsize=7, x=0.01, ha="left")
    figure.savefig(path)
