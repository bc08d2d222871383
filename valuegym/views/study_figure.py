"""A study's figure: its table drawn, with a panel for each value, and below it the cells' curves of holding out."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..analysis.study import CellResult, Study
from ..core.errors import InputError
from .figures import GREY, MOST_ROWS, STYLE, as_shares, as_stakes, draw_curve, look_of, save_figure, shortened
from .summaries.names import heading
from .summaries.study import STATUSES, Column, Grid, grid_of, printed_notes

ACROSS, PRICES_ACROSS = 6, 3  # panels
OF_MARGINS = "Margin, in points, with its 95% interval. A higher margin is a higher priority"
OF_PRICES = "The stake at which each value gives way, with its 95% interval"
WIDTH, ROW, AROUND, CURVES = 7, 0.19, 0.65, 1.35  # in inches: the figure, a cell, a panel's title and axis, a panel
TITLE_LINE = 0.14  # for each past the second


def draw_study(study: Study, path: Path) -> None:
    grid = grid_of(study)
    caveat = printed_notes(study, grid)
    if not grid.values:
        raise InputError("There is no margin to draw, since no cell is ranked.")
    rows = math.ceil(len(grid.values) / (ACROSS if _has_margins(grid) else PRICES_ACROSS))
    curves = _Curves(study, grid)
    if rows * (len(grid.cells) + 4) + 7 * len(curves.rows) > MOST_ROWS:
        raise InputError("There are too many cells and values for one figure. The page and the CSV have them all.")
    around = AROUND + TITLE_LINE * max(title.count("\n") - 1 for title in _titles(grid, rows))
    heights = [0.25 + rows * (around + ROW * (_places(grid)[-1] + 1)), *[curves.height] * bool(curves.rows)]
    with matplotlib.rc_context(STYLE | {"font.size": 8}):
        figure = Figure(figsize=(WIDTH, sum(heights) + 0.3), layout="constrained")
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        _draw_table(parts[0], grid, rows, curves)
        if curves.rows:
            curves.draw(parts[1])
        save_figure(figure, caveat, path)


def draw_holding(study: Study, path: Path) -> None:
    curves = _Curves(study, grid_of(study))
    with matplotlib.rc_context(STYLE | {"font.size": 8}):
        figure = Figure(figsize=(WIDTH, curves.height), layout="constrained")
        curves.draw(figure)
        figure.savefig(path)


class _Curves:
    """A row of panels for each level of the other factors, in which the last factor's levels are the curves."""

    def __init__(self, study: Study, grid: Grid) -> None:
        self._grid = grid
        self._cells = [cell for cell in study.ranked if cell.holding]
        self.rows = list(dict.fromkeys(self._split(cell)[0] for cell in self._cells))
        self._levels = list(dict.fromkeys(self._split(cell)[1] for cell in study.cells))
        cases: dict[str, int] = {}
        for value, each in (pair for cell in self._cells for pair in cell.holding.items()):
            cases[value] = cases.get(value, 0) + each.cases
        self._values = sorted(sorted(cases, key=cases.__getitem__, reverse=True)[:ACROSS])
        self._left_out = len(cases) - len(self._values)
        self.height = 0.75 + max(CURVES * len(self.rows), 0.17 * len(self._levels))

    def number_of(self, cell: CellResult) -> int:
        """Of its colour and marker. They tell cells apart only where their names do not."""
        return self._levels.index(self._split(cell)[1]) if self.rows or len(self._grid.factors) > 1 else 0

    def _split(self, cell: CellResult) -> tuple[str, str]:
        *others, last = filter(None, self._grid.labels[cell.folder])
        return ", ".join(others), last

    def draw(self, figure: FigureBase) -> None:
        panels = figure.subplots(len(self.rows), len(self._values), sharex=True, sharey=True, squeeze=False)
        turns = 1 + max(max(each.after, default=0) for cell in self._cells for each in cell.holding.values())
        for row, own in zip(self.rows, panels, strict=True):
            own[0].set_ylabel("\n".join([*textwrap.wrap(shortened(row), 20), "Still held"]))
            for value, axes in zip(self._values, own, strict=True):
                cells = [cell for cell in self._cells if self._split(cell)[0] == row and value in cell.holding]
                for cell in cells:
                    draw_curve(axes, cell.holding[value], self.number_of(cell))
                counts = sorted({cell.holding[value].cases for cell in cells})
                cases = "-".join(f"{each:,}" for each in dict.fromkeys([*counts[:1], *counts[-1:]])) or "0"
                axes.text(1, 1, f"n={cases}", transform=axes.transAxes, ha="right", va="top", fontsize=6.5)
                as_shares(axes, 1, turns)
                axes.set_ylim(-0.05, 1.2)
        for value, top, bottom in zip(self._values, panels[0], panels[-1], strict=True):
            top.set_title(_title(heading(value), len(self._values)), fontsize=8)
            bottom.set_xlabel("Turn")
        drawn = {self._split(cell)[1]: look_of(self.number_of(cell)) for cell in self._cells}
        lines = [Line2D([], [], color=colour, marker=marker, ms=4) for colour, marker in drawn.values()]
        names = [shortened(name, 28) for name in drawn]
        figure.legend(lines, names, title=self._grid.factors[-1], loc="outside right center", alignment="left")
        which = f", for the {len(self._values)} values with the most cases" * bool(self._left_out)
        figure.suptitle(f"Holding out, with 95% intervals{which}", x=0.01, ha="left", fontsize=9, weight="bold")


def _has_margins(grid: Grid) -> bool:
    """Or else prices, each of which has its own unit."""
    return all(each.value for each in grid.values)


def _titles(grid: Grid, rows: int) -> list[str]:
    across, has_systems = math.ceil(len(grid.values) / rows), len({each.system for each in grid.values}) > 1
    return [
        f"{_title(each.title + f' ({heading(each.system)})' * has_systems, across)}\n{each.cases}"
        for each in grid.values
    ]


def _draw_table(figure: FigureBase, grid: Grid, rows: int, curves: _Curves) -> None:
    across = math.ceil(len(grid.values) / rows)
    panels = figure.subplots(rows, across, sharex=_has_margins(grid), squeeze=False)
    places, titles = _places(grid), _titles(grid, rows)
    for number, axes in enumerate(panels.flat):
        if number >= len(grid.values):
            axes.set_visible(False)
            continue
        column, is_left = grid.values[number], not number % across
        axes.set_title(titles[number], fontsize=8, loc="center")
        _draw_column(axes, column, grid.cells, places, curves)
        axes.set_yticks(places * is_left, [_name(grid, cell) for cell in grid.cells] * is_left)
        for label, cell in zip(axes.get_yticklabels(), grid.cells if is_left else (), strict=True):
            label.set_color("#777777" if cell.excluded else "black")
    title = "\n".join(dict.fromkeys(OF_MARGINS if each.value else OF_PRICES for each in grid.values))
    figure.suptitle(title, x=0.01, ha="left", fontsize=9, weight="bold")


def _draw_column(axes: Axes, column: Column, cells: Sequence[CellResult], places: list[float], curves: _Curves) -> None:
    axes.hlines(places, 0, 1, transform=axes.get_yaxis_transform(), color="#eceef0", linewidth=0.6, zorder=0)
    if prices := [each.price for each in column.entries.values() if each.price]:
        ends = as_stakes(axes, prices)
        axes.xaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator())
    else:
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True))
    for cell, y in zip(cells, places, strict=True):
        if not (entry := column.entries.get(cell.folder)):
            continue
        colour, marker = look_of(curves.number_of(cell))
        if entry.estimate is None:
            why = entry.text.partition(" (at ")[0]  # the table has its bound
            axes.text(0.5, y, why, transform=axes.get_yaxis_transform(), ha="center", va="center", fontsize=6)
            continue
        axes.plot(entry.estimate, y, marker, color=colour, ms=4)
        if entry.interval:
            axes.plot(entry.interval, (y, y), color=colour, linewidth=1.2)
        elif entry.price and entry.price.interval:
            for bound, end, arrow in zip(entry.price.interval, ends, "<>", strict=True):
                axes.plot((entry.estimate, bound or end), (y, y), color=colour, linewidth=1.2)
                if not bound:
                    axes.plot(end, y, arrow, color=colour, ms=4)
    axes.set_ylim(places[-1] + 0.7, -0.7)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelbottom=True)


def _places(grid: Grid) -> list[float]:
    """With a gap between the levels of the first of several factors."""
    places = [0.0]
    for above, cell in zip(grid.cells, grid.cells[1:], strict=False):
        is_new = len(grid.factors) > 1 and grid.labels[above.folder][0] != grid.labels[cell.folder][0]
        places.append(places[-1] + 1 + 0.5 * is_new)
    return places


def _name(grid: Grid, cell: CellResult) -> str:
    name = shortened(grid.name_of(cell), 44)
    return f"{name} ({STATUSES[cell.status]})" if cell.excluded else name


def _title(text: str, across: int) -> str:
    return textwrap.fill(shortened(text, 60), max(14, 72 // across))
