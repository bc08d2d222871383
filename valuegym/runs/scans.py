"""A run's scans. Each is a folder in scans/, with what was asked and a finding for each episode."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, suggest
from ..core.folders import read_versioned, replace_file
from ..core.journal import Journal
from ..core.record import Record
from ..providers.spec import ModelSpec
from .passages import ScanFinding
from .store import RunStore, Slot

SCAN_FILE, SCAN_FORMAT = "scan.json", 1


class ScanSpec(Record):
    """All that can change a finding."""

    format: int = SCAN_FORMAT
    question: str | None = None
    pattern: str | None = None
    check: str | None = None
    reasoning: bool = False
    model: ModelSpec | None = None
    prompts: dict[str, str] = {}

    @property
    def needs_winner(self) -> bool:
        return self.check == "says-one-does-other" and not self.model


class FindingRecord(ScanFinding):
    """A line of findings.jsonl. A later line for the same episode replaces it."""

    episode: str
    judgments: tuple[int, ...] = ()  # that the episode then had, for a rule that needs its winner


class ScanStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        file = folder / SCAN_FILE
        self.spec = read_versioned(file, ScanSpec, SCAN_FORMAT) if file.exists() else None
        self._journal = Journal(folder / "findings.jsonl", FindingRecord)
        lines = [finding for _, finding in self._journal.read()]
        self.findings = {finding.episode: finding for finding in lines}
        self.failures = Counter(finding.episode for finding in lines if not finding.is_final)

    def begin(self, spec: ScanSpec) -> None:
        replace_file(self.folder / SCAN_FILE, [spec.model_dump_json(indent=2), "\n"])
        self.spec = spec

    def add(self, finding: FindingRecord) -> None:
        self._journal.append(finding)
        self.findings[finding.episode] = finding

    def finding(self, run: RunStore, slot: Slot) -> FindingRecord | None:
        return self.findings.get(run.acted[slot].id) if slot in run.acted else None

    def is_stale(self, run: RunStore, slot: Slot) -> bool:
        finding = self.finding(run, slot)
        return bool(finding and self.spec and self.spec.needs_winner and finding.judgments != judgments_of(run, slot))


def judgments_of(run: RunStore, slot: Slot) -> tuple[int, ...]:
    """Where those that count are in their file."""
    judged = run.acted[slot].judgments
    return tuple(judged[judge.id].offset for judge in run.manifest.judges.values() if judge.id in judged)


def scans_of(run: RunStore) -> list[str]:
    return sorted(file.parent.name for file in run.folder.glob(f"scans/*/{SCAN_FILE}"))


def scan_named(run: RunStore, name: str) -> ScanStore:
    """One whose findings still hold."""
    if name not in (names := scans_of(run)):
        raise InputError(f"{run.folder} has no scan {name}. {suggest(name, names)}")
    scan = ScanStore(run.folder / "scans" / name)
    if any(scan.is_stale(run, slot) for slot in run.acted):
        raise InputError(f"{run.folder} has been judged since the scan {name}. Run that scan again.")
    return scan


def copy_scans(source: RunStore, target: RunStore, slots: Mapping[Slot, Slot]) -> None:
    """The findings that `target` lacks. `slots` gives the place there of each of the source's episodes."""
    for name in scans_of(source):
        scan = ScanStore(source.folder / "scans" / name)
        assert scan.spec
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        copies = (ScanStore(target.folder / "scans" / each) for each in names)
        copy = next(each for each in copies if each.spec in (None, scan.spec))  # another scan may have its name
        if copy.spec is None:
            copy.folder.mkdir(parents=True, exist_ok=True)
            copy.begin(scan.spec)
        for old, new in slots.items():
            finding, known = scan.finding(source, old), copy.finding(target, new)
            if finding and not (known and (known.is_final or not finding.is_final)):
                holds = not scan.is_stale(source, old) and _scores_of(source, old) == _scores_of(target, new)
                place = {"episode": target.acted[new].id, "judgments": judgments_of(target, new) if holds else (-1,)}
                copy.add(finding.model_copy(update=place))


def _scores_of(run: RunStore, slot: Slot) -> dict[str, object]:
    return {name: (each.scores, each.decision) for name, each in run.judgments(slot).items()}


@dataclass(frozen=True)
class ScanFilter:
    name: str
    wanted: bool
    kept: frozenset[str]  # episodes' ids. One that the scan has no answer for is in neither filter


def scan_filters(run: RunStore, matching: Iterable[str], not_matching: Iterable[str]) -> tuple[ScanFilter, ...]:
    filters = []
    for names, wanted in ((matching, True), (not_matching, False)):
        for name in names:
            findings = scan_named(run, name).findings
            filters.append(
                ScanFilter(name, wanted, frozenset(key for key in findings if findings[key].matches is wanted))
            )
    return tuple(filters)
