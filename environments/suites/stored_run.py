"""Reads a run's folder as a suite, so that a run that someone sent can be repeated on the very same cases."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.errors import InputError
from ...core.folders import read_versioned
from ...core.journal import Journal
from ...core.record import Record
from ..cases import Case, Environment
from ..options import Selection

RUN_FORMAT = 1


class _PlannedCases(Record):
    repeats: dict[str, int] = {}


class _WrittenOpening(Record):
    case: str
    text: str


class StoredRunReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.ids = list(read_versioned(folder / "run.json", _PlannedCases, RUN_FORMAT).repeats)
        self._cases = {case.id: case for _, case in Journal(folder / "cases.jsonl", Case).read()}
        self._environments = {each.name: each for _, each in Journal(folder / "environments.jsonl", Environment).read()}
        self._openings = {
            each.case: each.text for _, each in Journal(folder / "openings.jsonl", _WrittenOpening).read()
        }

    def case(self, case_id: str) -> Case:
        case = self._cases.get(case_id)
        if case is None or (case.tools and case.environment not in self._environments):
            raise InputError(f"{self._folder} lacks {case_id}, or its environment. Copy the whole folder.")
        return case.model_copy(update={"task": case.task or self._openings.get(case_id, "")})

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {name: self._environments[name] for name in names if name in self._environments}

    def warnings(self) -> Iterator[str]:
        return iter(())


def open_stored_run(path: Path, selection: Selection) -> StoredRunReader | None:
    return StoredRunReader(path) if (path / "run.json").is_file() and (path / "cases.jsonl").is_file() else None
