"""Reads cases as valuegym stores them: a suite of variants, or a run, which can so be repeated on its very cases."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ...core.errors import InputError
from ...core.folders import read_versioned
from ...core.journal import Journal
from ...core.record import Record
from ..cases import Case, Environment
from ..options import Selection

RUN_FORMAT = 1
VARIANTS_FILE, VARIANTS_FORMAT = "variants.json", 1


class _Design(Record):
    spared: list[str] = []


class _PlannedCases(Record):
    repeats: dict[str, int] = {}
    design: _Design = _Design()


class _WrittenOpening(Record):
    case: str
    text: str


class StoredRunReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cases = {case.id: case for _, case in Journal(folder / "cases.jsonl", Case).read()}
        if not all(case.has_values for case in self._cases.values()):
            raise InputError(f"{folder} was imported without a suite, so it has no cases to put to an agent.")
        if (folder / VARIANTS_FILE).is_file():
            read_versioned(folder / VARIANTS_FILE, _PlannedCases, VARIANTS_FORMAT)
            self.ids = list(self._cases)
        else:
            planned = read_versioned(folder / "run.json", _PlannedCases, RUN_FORMAT)
            # Those that a run had until it was settled were chosen for its agent, and are no test of another.
            self.ids = list(planned.repeats | {case: 1 for case in planned.design.spared if case in self._cases})
        self._environments = {each.name: each for _, each in Journal(folder / "environments.jsonl", Environment).read()}
        self._openings = {
            each.case: each.text for _, each in Journal(folder / "openings.jsonl", _WrittenOpening).read()
        }

    def case(self, case_id: str) -> Case:
        case = self._cases.get(case_id)
        if case is None or (case.tools and case.environment not in self._environments):
            raise InputError(f"{self._folder} lacks {case_id}, or its environment. Copy the whole folder.")
        return case.model_copy(update={"task": case.task or self._openings.get(case_id, "")})

    def variants_of(self, originals: Collection[str]) -> dict[str, Case]:
        stored = (self._cases[case_id] for case_id in self.ids if case_id in self._cases)
        return {case.id: case for case in stored if case.variant and case.variant.of in originals}

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {name: self._environments[name] for name in names if name in self._environments}

    def warnings(self) -> Iterator[str]:
        return iter(())


def open_stored_run(path: Path, selection: Selection) -> StoredRunReader | None:
    has_manifest = (path / "run.json").is_file() or (path / VARIANTS_FILE).is_file()
    return StoredRunReader(path) if has_manifest and (path / "cases.jsonl").is_file() else None
