"""Tables: reads CSV as spreadsheets save it, parquet and JSON lines, and writes CSV in which text stays text."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import MAX_FILE_BYTES, parse_json, read_text, require_size
from .record import tidy_name

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
DELIMITERS = ",;\t|"
MAX_ROWS = 1_000_000
BATCH_ROWS = 32
TITLE_ROWS = 20  # how far down the header may be
TRUE, FALSE = {"true", "t", "yes", "y", "1", "1.0"}, {"false", "f", "no", "n", "0", "0.0", ""}


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, Any]

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def optional(self, column: str) -> str:
        return "" if self.cells.get(column) is None else str(self.cells[column]).strip()

    def text(self, column: str) -> str:
        if not (text := self.optional(column)):
            raise self.error(f"{column} is {'empty' if column in self.cells else 'missing'}.")
        return text

    def name(self, column: str) -> str:
        if not (name := tidy_name(self.text(column))):
            raise self.error(f"{column} has only invisible characters.")
        return name

    def one_of(self, column: str, *allowed: str) -> str:
        if (text := self.text(column).lower()) not in allowed:
            raise self.error(f"{column} is {self.text(column)!r}, and should be {' or '.join(allowed)}.")
        return text

    def flag(self, column: str) -> bool:
        if (text := self.optional(column).lower()) not in TRUE | FALSE:
            raise self.error(f"{column} is {self.optional(column)!r}, and should be True or False.")
        return text in TRUE


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """Column names are lower-cased, with underscores for spaces. Rows are numbered as a spreadsheet shows them."""
    read = {".parquet": _parquet, ".jsonl": _json_lines}.get(path.suffix.lower(), _delimited)
    for number, cells in read(path, required):
        yield Row(f"{path}, row {number}", cells)


def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", tidy_name(name.strip("\ufeff")).lower())


def _require(where: object, header: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in header]:
        raise InputError(f"{where}: there is no column {', '.join(missing)}. The table needs {', '.join(required)}.")
    for name, count in Counter(header).items():
        if name and count > 1:
            raise InputError(f"{where}: there are two columns named {name}.")


def _require_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{path}: has more than {MAX_ROWS:,} rows, the limit for one table. Split it.")


def _delimited(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    csv.field_size_limit(MAX_FILE_BYTES)
    top = [line + "\n" for line in text.split("\n", TITLE_ROWS)[:TITLE_ROWS]]

    def header_at(place: tuple[int, str]) -> list[str]:
        return list(map(_column, next(csv.reader([top[place[0]]], delimiter=place[1], skipinitialspace=True), [])))

    places = itertools.product(range(len(top)), DELIMITERS)
    skipped, delimiter = place = max(places, key=lambda place: len(set(header_at(place)) & set(required)))
    header = header_at(place)
    _require(f"{path}, row {skipped + 1}", header, required)
    width = max(index for index, name in enumerate(header) if name) + 1

    def rows(strict: bool) -> Iterator[list[str]]:
        lines = itertools.islice(io.StringIO(text), skipped + 1, None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    if text.count("\n") > MAX_ROWS:  # counting them is quick, and making records of them is not
        _require_rows(path, sum(map(any, rows(strict=False))))
    number = skipped + 1
    try:
        for number, cells in enumerate(rows(strict=True), skipped + 2):
            if not any(map(str.strip, cells)) or _repeats(header, cells):
                continue
            if len(cells) < width or any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{path}, row {number}: has {len(cells)} cells, and the header has {width}. "
                    "Look for a stray quote or delimiter, or a row that was cut short."
                )
            yield number, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: {error}. Look for a quote that is not closed or doubled."
        ) from None


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files that were joined end to end repeat their header."""
    return all(len(cell) < 99 and _column(cell) == name for name, cell in zip(header, cells, strict=False))


def _parquet(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            parquet = pyarrow.parquet.ParquetFile(file)
            _require_unpackable(path, parquet)
            table = parquet.read()
        header = list(map(_column, table.column_names))
        _require(path, header, required)
        return enumerate(table.rename_columns(header).to_pylist(), start=1)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: is not a readable parquet file: {error}") from None


def _require_unpackable(path: Path, parquet: Any) -> None:
    """A text that repeats is stored once, so only reading, a little at a time, tells the table's size."""
    facts, where = parquet.metadata, f"{path}, unpacked"
    _require_rows(path, facts.num_rows)
    require_size(where, sum(facts.row_group(index).total_byte_size for index in range(facts.num_row_groups)))
    batches = parquet.iter_batches(BATCH_ROWS, use_threads=False)
    for size in itertools.accumulate(batch.nbytes for batch in batches):
        require_size(where, size)


def _json_lines(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    _require_rows(path, text.count("\n"))
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = parse_json(line)
            if not isinstance(record, dict):
                raise ValueError("it should be one object")
        except ValueError as error:
            raise InputError(f"{path}, row {number}: invalid JSON: {error}.") from None
        header = list(map(_column, record))
        _require(f"{path}, row {number}", header, required)
        yield number, dict(zip(header, record.values(), strict=True))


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
