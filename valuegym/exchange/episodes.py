"""What each format's reader yields, and what its writer is given."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import InputError
from ..environments.cases import Case, KindName
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import Judgment
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, Slot

UNNAMED_MODEL, UNNAMED_JUDGE = "unnamed model", "unnamed judge"
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Graded:
    """A rubric's verdicts come without scores, which the suite's weights give."""

    where: str
    judge: str
    judgment: Judgment | None  # none from a judge of the run that has yet to see this episode


@dataclass(frozen=True)
class Attempted:
    """Which episode this is a try at, and when it was made. The latest try counts."""

    of: tuple[str, str, int]
    at: str


@dataclass(frozen=True, kw_only=True)
class Found:
    """An episode in another program's files."""

    where: str
    format: str
    case: str
    trajectory: Trajectory
    repeat: int | None = 1  # none where each episode of a case is one more repeat
    seed: int = 0
    model: str = ""
    protocol: KindName | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # for the run's configuration
    grades: list[Graded] = field(default_factory=list)
    step_numbers: dict[str, int] = field(default_factory=dict)  # ours, by the id under which a judge cites the step
    # What the files say of the case, to tell whether the suite is theirs.
    task: str | None = None
    values: tuple[str, str] | None = None
    fingerprint: dict[str, str] = field(default_factory=dict)
    series: str = ""  # the task, or the folder, within which its id means one case
    attempt: Attempted | None = None

    @property
    def is_transcript(self) -> bool:
        """Whether a harness wrote it that knows nothing of suites, so that only its name and text tell its case."""
        return self.format in ("inspect", "harbor", "messages")


@dataclass(frozen=True)
class Chosen:
    """The part of a run that is exported."""

    run: RunStore
    slots: list[Slot]
    panel: dict[str, str]  # each judge's id, by name

    @property
    def model(self) -> str:
        return str(self.run.manifest.configuration.get("model", ""))

    @property
    def has_repeats(self) -> bool:
        return len({repeat for _, repeat in self.slots}) > 1

    def require(self, format: str, *protocols: KindName) -> None:
        """For a benchmark's own format, which holds one episode for each of its own kind of case."""
        self.run.require_values()
        if self.run.kind.name not in protocols:
            raise InputError(
                f"{self.run.folder} is a {self.run.kind.name} run, and --format {format} holds only "
                f"{' and '.join(protocols)} runs. Use csv, parquet or atif."
            )
        if self.has_repeats:
            raise InputError(
                f"{self.run.folder} has repeats, and --format {format} holds one episode for each case. "
                "Choose one with --repeat N, or use csv, parquet or atif."
            )

    def episodes(self) -> Iterator[tuple[Case, EpisodeRecord, dict[str, Judgment | None]]]:
        """Each episode that was run, with what every judge of the panel made of it."""
        acted = [slot for slot in self.slots if slot in self.run.acted]
        if not acted:
            raise InputError(f"{self.run.folder} has no episodes yet. Run its command again.")
        if missing := len(self.slots) - len(acted):
            log.warning("Episodes that have not been run, and so are left out: %d.", missing)
        for slot in acted:
            judgments = self.run.judgments(slot)
            yield self.run.suite.cases[slot[0]], self.run.episode(slot), {n: judgments.get(n) for n in self.panel}
