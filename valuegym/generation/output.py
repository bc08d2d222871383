"""Writes a generated suite's files. Each command writes them again, and keeps what the user has changed in them."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..core.files import read_json, read_text
from ..core.folders import atomic_path, replace_file
from ..core.identity import digest
from ..environments.suites.conflictscope import CACHE, WRITTEN, read_openings, rows_by_id

Piece = TypeVar("Piece")


class SuiteWriter:
    """Knows a digest of each piece as it was last generated. A piece is a whole file, or a row of one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, dict[str, str]] = read_json(folder / WRITTEN) if (folder / WRITTEN).exists() else {}

    def write(self, file: str, text: str, may_be_removed: bool = False) -> bool:
        """Returns whether the file has this text, and not the user's."""
        path, generated = self._folder / file, {"": text.replace("\r\n", "\n").replace("\r", "\n")}
        found = {"": read_text(path)} if path.exists() else {} if may_be_removed else None
        if self._with_edits(file, generated, found) != generated:
            return False
        if found != generated:
            replace_file(self._path(file), [text])
        return True

    def write_openings(self, openings: Mapping[str, str]) -> None:
        path = self._path(CACHE)
        edited = self._with_edits(CACHE, openings, read_openings([path]) if path.exists() else None)
        replace_file(path, [json.dumps(edited, indent=2), "\n"])

    def write_table(self, file: str, scenarios: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
        """As CSV or as Parquet, by the file's name."""
        path = self._path(file)
        generated = {row["scenario_id"]: {name: str(row[name]) for name in columns} for row in scenarios}
        rows = list(self._with_edits(file, generated, rows_by_id(path) if path.exists() else None).values())
        write = _write_csv if path.suffix == ".csv" else _write_parquet
        write(path, rows, list(dict.fromkeys([*columns, *(name for row in rows for name in row)])))

    def suppose_written(self, file: str, text: str) -> None:
        """For a folder from before digests were kept."""
        self._written.setdefault(file, {"": digest(text)})

    def remove(self, files: Iterable[str]) -> None:
        for file in files:
            (self._folder / file).unlink(missing_ok=True)
            self._written.pop(file, None)
        self.save()

    def save(self) -> None:
        replace_file(self._path(WRITTEN), [json.dumps(self._written, indent=0, sort_keys=True)])

    def _with_edits(
        self, file: str, generated: Mapping[str, Piece], found: Mapping[str, Piece] | None
    ) -> dict[str, Piece]:
        """The generated pieces, but as the user has changed, removed or added them. `found` is None for a lost file."""
        written = self._written.get(file, {})
        self._written[file] = {key: digest(piece) for key, piece in generated.items()}
        if found is None:
            return dict(generated)
        pieces = {key: piece for key, piece in generated.items() if key in found or key not in written}
        return pieces | {key: piece for key, piece in found.items() if digest(piece) != written.get(key)}

    def _path(self, file: str) -> Path:
        (self._folder / file).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / file


def _write_csv(path: Path, rows: Sequence[dict[str, str]], columns: Sequence[str]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    replace_file(path, [text.getvalue()])


def _write_parquet(path: Path, rows: Sequence[dict[str, str]], columns: Sequence[str]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(name, pyarrow.string()) for name in columns])
    with atomic_path(path) as draft, draft.open("wb") as file:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), file)
