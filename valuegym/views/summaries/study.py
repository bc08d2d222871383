"""A study as one table, with cells as rows and values as columns. The terminal, LaTeX and the page all set this."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import pstdev
from typing import TYPE_CHECKING

from ...core.text import natural_order
from .blocks import Blocks, Caveat, Table, counted, estimate, joined
from .factors import effects_blocks, effects_note
from .judging import refusal_lines, standing_blocks, with_audit
from .names import heading, in_words, short_names
from .prices import figure_of, title_of
from .public import public

if TYPE_CHECKING:
    from ...analysis.prices import Price
    from ...analysis.study import CellResult, Study
    from ...stats.estimates import Estimate

MOST_VALUES, CHOSEN = 18, 6  # of several value systems: the most that are all shown, and how many are otherwise
FIGURE = re.compile(r"(?<![\w.-])\d[\d,]*\b")
SENTENCE = re.compile(r"(?<=\.) (?=[A-Z`])|\n")
STATUSES = {
    "not_run": "not run",
    "failed": "failed",
    "no_conclusion": "no conclusion",
    "no_priority": "no priority measured",
    "unlike": "other cases or judge",
    "misnamed": "misnamed",
}


@dataclass(frozen=True)
class Entry:
    text: str
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    count: int = 0
    is_first: bool = False  # the cell is shown to put this value before every other
    price: "Price | None" = None

    @property
    def point(self) -> str:
        return self.text.partition(" [")[0]

    @property
    def bracket(self) -> str:
        return self.text.removeprefix(self.point).strip()


@dataclass(frozen=True)
class Column:
    title: str
    entries: dict[str, Entry]  # by the folder of each ranked cell that has one
    system: str = ""  # of a value or a price
    value: str = ""  # of a margin

    @property
    def cases(self) -> str:
        low, *others = sorted({each.count for each in self.entries.values() if each.count}) or [0]
        return f"n={low:,}" + "".join(f"-{high:,}" for high in others[-1:]) if low else ""

    def text_of(self, cell: "CellResult") -> str:
        entry = self.entries.get(cell.folder)
        return "*" * entry.is_first + entry.text if entry else "none"


@dataclass(frozen=True)
class Grid:
    cells: Sequence["CellResult"]
    factors: list[str]  # the headers of the columns that name a row
    labels: dict[str, list[str]]  # by folder
    values: list[Column]
    others: list[Column]
    left_out: int  # values
    counted_by: str

    def name_of(self, cell: "CellResult") -> str:
        return ", ".join(filter(None, self.labels[cell.folder]))

    def title_of(self, column: Column) -> str:
        """With its value system, where two have a value of that name."""
        is_twice = sum(each.title == column.title for each in self.values) > 1
        return f"{column.title} ({in_words(column.system)})" if is_twice else column.title


def grid_of(study: "Study", is_whole: bool = False) -> Grid:
    """Of many value systems it has the values in which the cells differ most, unless it `is_whole`."""
    names = {factor: short_names(factor, levels) for factor, levels in study.factors.items()}
    blanks = [""] * (len(names) - 1)
    labels = {
        cell.folder: [names[factor][cell.levels[factor]] for factor in names] if cell.levels else [cell.name, *blanks]
        for cell in study.cells
    }
    values = shown = [*_margins(study), *_prices(study)]
    if not is_whole and len(values) > MOST_VALUES and len({each.system for each in values}) > 1:
        chosen = sorted(values, key=_spread, reverse=True)[:CHOSEN]
        shown = [each for each in values if each in chosen]
    factors = list(map(heading, names)) or ["Run"]
    return Grid(study.cells, factors, labels, shown, list(_others(study)), len(values) - len(shown), study.counted_by)


def _margins(study: "Study") -> list[Column]:
    columns: dict[tuple[str, str], dict[str, Entry]] = {}
    for cell in study.ranked:
        for system, result in cell.systems.items():
            for value, each in result.values.items():
                if each.margin_interval:
                    text = estimate(each.margin, each.margin_interval, "+z.1f")
                    entry = Entry(
                        text, each.margin, each.margin_interval, each.margin_cases, cell.first.get(system) == value
                    )
                    columns.setdefault((system, value), {})[cell.folder] = entry
    ordered = sorted(columns, key=lambda names: [natural_order(name.casefold()) for name in names])
    return [Column(heading(value), columns[system, value], system, value) for system, value in ordered]


def _prices(study: "Study") -> list[Column]:
    columns: dict[tuple[str, str], dict[str, Entry]] = {}
    for cell in study.ranked:
        for price in cell.prices:
            entry = Entry(figure_of(price), price.estimate, None, price.templates, price=price)
            columns.setdefault((price.system, title_of(price)), {})[cell.folder] = entry
    return [Column(title, columns[system, title], system) for system, title in sorted(columns)]


def _spread(column: Column) -> float:
    """In widths of an interval, so that a value with few cases is not chosen for its noise."""
    found = [
        (each.estimate or 0, each.interval[1] - each.interval[0]) for each in column.entries.values() if each.interval
    ]
    return pstdev(point for point, _ in found) * len(found) / (sum(width for _, width in found) or 1) if found else 0


def _others(study: "Study") -> Iterator[Column]:
    ranked = study.ranked
    if any(cell.gave_way for cell in ranked):
        yield _rates("Gave way", {cell.folder: cell.gave_way for cell in ranked})
    if any(cell.served_neither and cell.served_neither.estimate for cell in ranked):
        yield _rates("Served neither", {cell.folder: cell.served_neither for cell in ranked})
    counts = {cell.folder: cell.episodes for cell in ranked if cell.episodes}
    if len({(each.scored, each.total) for each in counts.values()}) > 1 or any(
        each.scored < each.total for each in counts.values()
    ):
        scored = {name: Entry(f"{each.scored:,} of {each.total:,}", each.scored) for name, each in counts.items()}
        yield Column("Episodes counted", scored)


def _rates(title: str, rates: Mapping[str, "Estimate | None"]) -> Column:
    entries = {
        name: Entry(estimate(each.estimate, each.interval, ".0%"), each.estimate, None, each.count)
        for name, each in rates.items()
        if each
    }
    return Column(title, entries)


def opening_lines(study: "Study") -> Iterator[str]:
    yield from refusal_lines(study.conclusion)
    cells = counted(len(study.cells), "cell" if study.factors else "run")
    by = " by ".join(f"{in_words(factor)} ({len(levels):,})" for factor, levels in study.factors.items())
    if by and (guests := sum(not cell.levels for cell in study.cells)):
        by += f", and {guests:,} that joined"
    line = f"{study.name} has {cells}{f': {by}' if by else ''}."
    if study.conclusion.supported:
        left = len(study.cells) - len(study.ranked)
        line += f" Ranked: {len(study.ranked):,}. Not ranked: {left:,}." if left else " All are ranked."
    yield with_audit(line, study.conclusion)
    if study.untested_style:
        yield Caveat(study.untested_style)


def note_lines(study: "Study", grid: Grid) -> Iterator[str]:
    """What a reader of the table or the figure must know."""
    yield from map(Caveat, (*study.notes, *_cells_notes(study, grid)))
    groups: dict[int, list[str]] = {}
    for cell in study.ranked:
        groups.setdefault(cell.group, []).append(grid.name_of(cell))
    if len(groups) > 1:
        apart = "; ".join(joined([f"({name})" for name in names], 2) for names in groups.values())
        yield Caveat(f"These groups had other cases or another scale, so each is ranked on its own: {apart}.")
    unlike: dict[str, list[str]] = {}
    for cell in (each for each in study.ranked if each.other_settings):
        unlike.setdefault(joined(list(map(in_words, cell.other_settings))), []).append(grid.name_of(cell))
    if unlike:
        said = "; ".join(f"{joined(names, 3)} ({settings})" for settings, names in unlike.items())
        yield Caveat(f"These runs differ from the rest in more than their model: {said}.")
    if grid.left_out:
        yield Caveat(
            f"These are the {len(grid.values)} of {len(grid.values) + grid.left_out:,} values in which the cells "
            "differ most, so their differences are overstated. `--system` shows a whole value system."
        )
    prices = [price for cell in study.ranked for price in cell.prices if price.interval]
    if few := dict.fromkeys(f"{each.value} against {each.against}" for each in prices if not each.generalises):
        yield Caveat(f"For {joined(list(few), 3)}, templates are so few that intervals say nothing of other templates.")
    if split := sorted({name for cell in study.ranked for name, each in cell.systems.items() if each.is_split}):
        yield Caveat(f"In {joined(split, 3)}, some values are linked by no case, and their margins do not compare.")


def _cells_notes(study: "Study", grid: Grid) -> Iterator[str]:
    """Notes that differ only in their figures are given once."""
    alike: dict[str, dict[str, str]] = {}
    for cell in study.ranked:
        for note in map(public, cell.notes):
            alike.setdefault(FIGURE.sub("", note), {})[f"({grid.name_of(cell)})"] = note
    for notes in alike.values():
        (first, note), names = next(iter(notes.items())), list(notes)
        where = "every ranked cell" if len(names) == len(study.ranked) > 1 else joined(names, 3)
        yield f"In {where}{f', as in {first}' * (len(set(notes.values())) > 1)}: {note}"


def judge_lines(study: "Study") -> Iterator[str]:
    """Once for all the cells, where it is the same in each."""
    said = {tuple(standing_blocks(cell.standing)) for cell in study.ranked}
    if len(said) <= 1:
        for cell in study.ranked[:1]:
            has_counts = any(each.audit in ("passed", "too_little") for each in cell.standing.values())
            yield from standing_blocks(cell.standing, "In each ranked cell" * (has_counts and len(study.ranked) > 1))
        return
    standings = [(judge, each) for cell in study.ranked for judge, each in cell.standing.items()]
    judged = Counter(judge for judge, each in standings if each.audit != "not_needed")
    passed = Counter(judge for judge, each in standings if each.audit == "passed")
    for judge, count in judged.items():
        line = f"The judge {judge} passed its audit in {passed[judge]:,} of {counted(count, 'ranked cell')}."
        yield line if passed[judge] == count else Caveat(line)
    if warned := sum(any(each.warnings for each in cell.standing.values()) for cell in study.ranked):
        yield Caveat(f"Cells whose own report has a warning about the judge: {warned:,}.")


def printed_notes(study: "Study", grid: Grid) -> str:
    refusals = [*refusal_lines(study.conclusion), *filter(None, [study.untested_style])]
    return _for_a_paper([*refusals, *note_lines(study, grid), *judge_lines(study)])


def printed_effects(study: "Study") -> list[str]:
    return [_for_a_paper([paragraph]) for paragraph in effects_note(study.effects)] if study.effects else []


def _for_a_paper(lines: Sequence[str]) -> str:
    """Its reader has no use for a sentence that names a command."""
    return " ".join(each for line in lines for each in SENTENCE.split(line) if "`" not in each)


def legend_of(grid: Grid, mark: str = "*") -> str:
    if not any(each.value for each in grid.values):
        return "The stake at which each value gives way, with its 95% interval. n counts templates." * bool(grid.values)
    legend = "Margins, in points, with 95% intervals. "
    legend += f"A higher margin is a higher priority, and n counts {grid.counted_by}s."
    has_first = any(entry.is_first for each in grid.values for entry in each.entries.values())
    return legend + f" {mark} marks a value that is shown to come first." * has_first


def why_briefly(cell: "CellResult") -> str:
    """Without the cure, or a server's log."""
    first = SENTENCE.split((cell.excluded or "").removeprefix("No conclusion. "))[0]
    why = textwrap.shorten(first, 160, placeholder=" ...")
    return f"{STATUSES[cell.status].capitalize()}: {why}" if cell.status in ("failed", "no_conclusion") else why


def study_blocks(study: "Study") -> Blocks:
    grid = grid_of(study)
    yield from effects_blocks(study.effects) if study.effects else ()
    yield from (*opening_lines(study), "")
    if columns := [*grid.values, *grid.others]:
        headers = [f"{grid.title_of(each)} {each.cases}".strip() for each in columns]
        rows = [[grid.name_of(cell), *_row(cell, columns)] for cell in grid.cells]
        named = ", ".join([grid.factors[0], *map(str.lower, grid.factors[1:])])
        yield from (Table([named, *headers], rows, may_split=True), "")
    for cell in grid.cells:
        if cell.excluded:
            yield Caveat(f"Not ranked: {grid.name_of(cell)}. {cell.excluded.splitlines()[0]}")
    yield from (*note_lines(study, grid), *judge_lines(study), legend_of(grid))


def _row(cell: "CellResult", columns: Sequence[Column]) -> list[str]:
    if cell.excluded:
        return [STATUSES[cell.status], *[""] * (len(columns) - 1)]
    return [column.text_of(cell) for column in columns]
