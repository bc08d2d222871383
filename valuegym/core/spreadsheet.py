"""Writes CSV in which text stays text: a spreadsheet would run a cell that begins like a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Cell = str | float | None

# Text that already looks guarded is guarded again, so that `unguarded` undoes exactly what was done.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-+=@\uff0d\uff0b\uff1d\uff20])")


def guarded(cell: Cell) -> Cell:
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    """None is an empty cell. All text is quoted, so that its leading spaces and its semicolons stay inside it."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(map(guarded, header))
        csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(map(guarded, row) for row in rows)
