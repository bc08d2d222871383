"""CSV in which text stays text: a spreadsheet runs none of it as a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in (columns, *rows):
            csv.writer(file).writerow(
                f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
                for cell in row
            )
