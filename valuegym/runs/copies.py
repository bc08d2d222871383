"""A run's copies of its cases, or of its environments. The manifest has a digest of each."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Generic, TypeVar

from ..core.identity import digest
from ..core.journal import Journal, line_of
from ..core.record import Record
from ..environments.cases import Case, Environment

Copied = TypeVar("Copied", Case, Environment)


class Copies(Generic[Copied]):
    """A later line replaces an earlier one of its name."""

    def __init__(self, path: Path, kind: type[Copied]) -> None:
        self.path = path
        self._journal: Journal[Copied] = Journal(path, kind)
        self.by_name: dict[str, Copied] = {}
        self.digests: dict[str, str] = {}
        for _, line, row in self._journal.read_lines():
            name = row.id if isinstance(row, Case) else row.name
            self.by_name[name], self.digests[name] = row, _digest_of(line)

    def changed_among(self, given: Mapping[str, Copied]) -> dict[str, Copied]:
        """Those that are new or edited."""
        stored = self.by_name
        return {name: new for name, new in given.items() if name not in stored or edited_fields(stored[name], new)}

    def add(self, given: Mapping[str, Copied]) -> None:
        self._add((name, row, line_of(row)) for name, row in given.items())

    def restore(self, given: Mapping[str, Copied], recorded: Mapping[str, str]) -> bool:
        """Stores again those that are lost or altered, if they are given just as they were. Returns whether any was."""
        lost = {name: row for name, row in given.items() if self.digests.get(name) != recorded.get(name)}
        found = [
            (name, row, line)
            for name, row in lost.items()
            if name in recorded
            for line in {line_of(row), row.model_dump_json(exclude_defaults=True).encode()}  # as older runs have it
            if _digest_of(line) == recorded[name]
        ]
        if found:
            self._add(found)
        return bool(found)

    def _add(self, rows: Iterable[tuple[str, Copied, bytes]]) -> None:
        by_name, digests = {}, {}

        def lines() -> Iterator[bytes]:  # one at a time, since a suite can be large
            for name, row, line in rows:
                by_name[name], digests[name] = row, _digest_of(line)
                yield line

        self._journal.append_lines(lines(), durable=True)
        self.by_name.update(by_name)
        self.digests.update(digests)


def edited_fields(old: Record, new: Record) -> list[str]:
    """Compared as JSON, since Python takes 0 for False."""
    if line_of(old) == line_of(new):
        return []
    before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
    return [field for field in before if digest(before[field]) != digest(after[field])]


def _digest_of(line: bytes) -> str:
    """Of the bytes, which no later release can read otherwise."""
    return hashlib.sha256(line).hexdigest()[:16]
