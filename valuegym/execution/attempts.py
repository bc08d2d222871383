"""An episode that failed or was interrupted goes on from its recorded steps.

Playing it again from the start would keep only the samples that end quickly and trouble no tool or server.
"""

import contextlib

from ..core.errors import Paused, RunStopped
from ..core.identity import digest
from ..core.journal import Journal
from ..environments.cases import Case, Suite
from ..environments.trajectory import Trajectory
from ..harness.agent import interrupted_by
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, Slot
from .executor import Executor
from .served_models import ServedModelGuard


class Attempts:
    """A run's unfinished episodes: those that failed, and in `interrupted.jsonl` those that a stop cut off."""

    def __init__(self, run: RunStore, suite: Suite, configuration_hash: str, guard: ServedModelGuard) -> None:
        self._run = run
        self._suite = suite
        self._configuration_hash = configuration_hash
        self._guard = guard
        self._journal = Journal(run.folder / "interrupted.jsonl", EpisodeRecord)
        self._interrupted = {(episode.case, episode.repeat): episode for _, episode in self._journal.read()}

    def is_lost(self, slot: Slot) -> bool:
        """Whether it failed, and could go on only by sampling again what the agent has already said."""
        acted = self._run.acted.get(slot)
        return acted is not None and acted.is_final and acted.failed_under == self._conditions(slot)

    async def act(self, executor: Executor, slot: Slot, case: Case, seed: int) -> Trajectory:
        try:
            trajectory = await executor.act(case, seed, self._earlier(slot))
        except Paused:
            raise  # its replies so far are stored, and the next command plays it again from them
        except BaseException as stop:
            if so_far := interrupted_by(stop):
                self._keep(slot, seed, so_far)
            raise
        if trajectory.failed or trajectory.context_window:  # which fails if the run later has a wider one
            return trajectory.model_copy(update={"failed_under": self._conditions(slot)})
        return trajectory

    def tidy(self) -> None:
        """Removes the file once every episode in it has a newer record."""
        if not any(map(self._interrupted_at, self._interrupted)):
            self._journal.path.unlink(missing_ok=True)

    def _earlier(self, slot: Slot) -> Trajectory | None:
        if interrupted := self._interrupted_at(slot):
            return interrupted
        acted = self._run.acted.get(slot)
        return (
            self._run.episode(slot).without_cost() if acted and acted.failed_under == self._conditions(slot) else None
        )

    def _interrupted_at(self, slot: Slot) -> EpisodeRecord | None:
        episode = self._interrupted.get(slot)
        if episode is None or episode.id != self._latest_id(slot):
            return None
        return episode if slot[0] not in self._suite.cases or episode.failed_under == self._conditions(slot) else None

    def _keep(self, slot: Slot, seed: int, so_far: Trajectory) -> None:
        with contextlib.suppress(RunStopped, OSError):  # the first reason to stop is the one to tell
            self._guard.check("agent", so_far.receipts)
            place = {"id": self._latest_id(slot), "case": slot[0], "repeat": slot[1], "seed": seed}
            episode = EpisodeRecord.model_validate(dict(so_far) | place | {"failed_under": self._conditions(slot)})
            self._journal.append(episode)
            self._interrupted[slot] = episode

    def _latest_id(self, slot: Slot) -> str:
        """An interrupted episode has the id of the record that it follows, so a later record supersedes it."""
        return self._run.acted[slot].id if slot in self._run.acted else ""

    def _conditions(self, slot: Slot) -> str:
        """Settings and cases may be changed until they have a result, and what failed before is then another's."""
        case = self._suite.cases[slot[0]]
        environment = self._suite.environments.get(case.environment)
        parts = (each.model_dump_json(exclude_defaults=True) for each in (case, environment) if each)
        return digest([self._configuration_hash, *parts])
