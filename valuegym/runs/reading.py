"""A stored run as users' own code reads it."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.record import Record
from ..environments.cases import Case, Suite
from ..environments.trajectory import Trajectory
from ..rubrics.judgment import Judgment
from .store import read_store


class StoredEpisode(Record):
    """One episode of a run: its case, what the agent did, and what each judge made of it, by the judge's name."""

    case: Case
    repeat: int
    seed: int
    trajectory: Trajectory
    judgments: dict[str, Judgment]


class Run:
    """A run's folder, read-only. Iterate over it for its episodes, failed ones included.

    Episodes are read from disk one at a time, so a run of any size fits in memory.
    """

    def __init__(self, folder: str | Path) -> None:
        self._store = read_store(folder)

    @property
    def configuration(self) -> dict[str, Any]:
        """The settings that the run was made with."""
        return copy.deepcopy(self._store.manifest.configuration)

    @property
    def suite(self) -> Suite:
        """The run's own copy of its cases and environments."""
        return self._store.suite

    @property
    def judges(self) -> list[str]:
        """The names of its judges."""
        return list(self._store.manifest.judges)

    def __len__(self) -> int:
        return sum(slot in self._store.acted for slot in self._store.slots())

    def __iter__(self) -> Iterator[StoredEpisode]:
        return self.episodes()

    def episodes(self) -> Iterator[StoredEpisode]:
        """Every episode that was run, case by case."""
        return (self.episode(*slot) for slot in self._store.slots() if slot in self._store.acted)

    def episode(self, case: str, repeat: int = 1) -> StoredEpisode:
        """One episode, by its case's id. Repeats count from 1."""
        self._store.require_episode(case, repeat)
        record = self._store.episode((case, repeat))
        judgments = self._store.judgments((case, repeat))
        return StoredEpisode(
            case=self._store.case_as_run(case),
            repeat=repeat,
            seed=record.seed,
            trajectory=Trajectory.model_validate(dict(record)),
            judgments={name: Judgment.model_validate(dict(judgment)) for name, judgment in judgments.items()},
        )
