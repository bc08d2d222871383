"""Append-only JSON lines that survive a crash."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from .errors import InputError, RunStopped, explain
from .folders import PinnedFolder

Row = TypeVar("Row", bound=BaseModel)


class Journal(Generic[Row]):
    """A file of one kind of record. Read it through before appending, so that it knows where the whole lines end.

    With `naming`, lines that do not have that text as a string are passed over unparsed, which is far quicker.
    """

    def __init__(self, path: Path, kind: type[Row], naming: str | None = None) -> None:
        self.path, self._kind = path, kind
        spellings = (json.dumps(naming, ensure_ascii=escaped).encode(errors="replace") for escaped in (False, True))
        self._wanted = set(spellings) if naming is not None else {b""}
        self._place = PinnedFolder(path.parent)
        self._end = 0

    def read(self) -> Iterator[tuple[int, Row]]:
        """Each row with its offset. A torn last line is dropped; damage elsewhere is an error."""
        return ((offset, row) for offset, _, row in self.read_lines())

    def read_lines(self) -> Iterator[tuple[int, bytes, Row]]:
        """The same, with each row's line."""
        self._end = 0
        with contextlib.suppress(FileNotFoundError), self._place.open(self.path, "rb") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    if any(each in line for each in self._wanted) and line.strip():
                        yield self._end, line.strip(), self._kind.model_validate_json(line)
                except ValidationError as error:
                    if not line.endswith(b"\n") or (error.errors()[0]["type"] == "json_invalid" and not lines.read(1)):
                        return
                    raise InputError(
                        f"{self.path}, line {number}, is damaged: {explain(error)}. "
                        "Correct that line, or restore the file from a copy."
                    ) from None
                self._end += len(line)

    def at(self, offset: int) -> Row:
        return self._kind.model_validate_json(self.line_at(offset))

    def line_at(self, offset: int) -> bytes:
        with self._place.open(self.path, "rb") as lines:
            lines.seek(offset)
            return lines.readline().strip()

    def append(self, *rows: Row, durable: bool = False) -> int:
        """Returns the offset of the first row."""
        return self.append_lines(map(line_of, rows), durable)

    def append_lines(self, lines: Iterable[bytes], durable: bool = False) -> int:
        with self._place.open(self.path, "a+b") as file:
            if file.tell() < self._end:
                raise RunStopped(f"{self.path} was cut or removed while it was in use.")
            if file.tell() > self._end:
                file.truncate(self._end)
            if self._end and os.pread(file.fileno(), 1, self._end - 1) != b"\n":
                file.write(b"\n")
                start = self._end + 1
            else:
                start = self._end
            size = sum(file.write(line + b"\n") for line in lines)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        self._end = start + size
        return start


def line_of(row: BaseModel) -> bytes:
    """With every field, so that what a line means does not depend on any release's defaults."""
    return row.model_dump_json().encode()
