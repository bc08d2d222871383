"""The job of `run` and `judge`: acts and judges whatever a run still lacks."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ..analysis.report import Report
from ..core.identity import digest
from ..core.job import FailureLog, Job, stamp
from ..core.progress import work_through
from ..environments.trajectory import Trajectory
from ..providers.model import Meter
from ..runs.options import RejudgeOptions, RunOptions
from ..runs.records import EpisodeRecord, JudgmentRecord, Manifest, new_id
from ..runs.store import RunStore, Slot
from ..views.publishing import publish
from .cluster import ray_executor
from .executor import Executor, Roles, local_executor


class RunJob(Job[Report]):
    """`slots` are the episodes that the command asks for, and `manifest` is what the run will have once work begins."""

    def __init__(
        self,
        run: RunStore,
        slots: Sequence[Slot],
        roles: Roles,
        manifest: Manifest,
        options: RunOptions | RejudgeOptions,
        meter: Meter | None = None,
    ) -> None:
        super().__init__(run.folder)
        self._run = run
        self._roles = roles
        self._manifest = manifest
        self._options = options
        self._meter = meter or Meter(options.token_budget)
        self._pending = [slot for slot in slots if not run.has_acted(slot) or self._judges_owing(slot)]
        self._opening_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = FailureLog()

    def has_work(self) -> bool:
        return bool(self._pending)

    async def work(self) -> None:
        async with self._open_executor() as executor:
            invocations = (*self._manifest.invocations, stamp(executor.facts))
            self._save(self._manifest.model_copy(update={"invocations": invocations}))
            self.has_begun = True
            complete = partial(self._complete, executor)
            await work_through(
                self._pending, complete, executor.capacity, "Episodes", self._options.quiet, self._meter.describe
            )

    def publish(self) -> Report:
        if self._manifest.judges.keys() != self._run.manifest.judges.keys():  # changed, with nothing left to judge
            self._save(self._manifest)
        return publish(self._run)

    async def _complete(self, executor: Executor, slot: Slot) -> bool:
        """Takes one episode from its case to its scores, and returns whether it got them."""
        episode = self._run.episode(slot) if self._run.has_acted(slot) else await self._act(executor, slot)
        if episode.failed:
            self._failures.add(episode.case, f"{episode.ending}: {episode.error}")
            return False
        scored = [await self._judge(executor, name, episode) for name in self._judges_owing(slot)]
        return all(scored)

    async def _act(self, executor: Executor, slot: Slot) -> EpisodeRecord:
        case_id, repeat = slot
        seed = self._seed(case_id, repeat)
        trajectory = await self._write_opening(executor, case_id)
        if trajectory is None:
            trajectory = await executor.act(self._run.case_as_run(case_id), seed)
        episode = EpisodeRecord(id=new_id(), case=case_id, repeat=repeat, seed=seed, **dict(trajectory))
        self._run.add_episode(episode)
        return episode

    async def _judge(self, executor: Executor, name: str, episode: EpisodeRecord) -> bool:
        judgment = await executor.judge(name, self._run.case_as_run(episode.case), episode, episode.seed)
        self._run.add_judgment(JudgmentRecord.of(judgment, episode, self._manifest.judges[name]))
        if judgment.error:
            self._failures.add(episode.case, f"not scored by {name}: {judgment.error}")
        return not judgment.error

    async def _write_opening(self, executor: Executor, case_id: str) -> Trajectory | None:
        """Has a scenario's opening written, if it lacks one. Returns a failed trajectory if that cannot be done."""
        async with self._opening_locks[case_id]:  # a case's repeats share one opening
            case = self._run.case_as_run(case_id)
            if case.task or not (self._roles.agent and self._roles.agent.factory.kind.needs_opening):
                return None
            written = await executor.write_opening(case, self._seed(case_id, 0))
            if isinstance(written, Trajectory):
                return written
            self._run.add_opening(written)
            return None

    def _open_executor(self) -> contextlib.AbstractAsyncContextManager[Executor]:
        roles = self._roles
        if all(map(self._run.has_acted, self._pending)):
            roles = Roles(None, roles.judges)
        if self._options.ray:
            return ray_executor(self._options.ray, roles, self._options, self._meter)
        return local_executor(roles, self._options, self._meter)

    def _save(self, manifest: Manifest) -> None:
        self._run.save(manifest, self._roles.agent.factory.suite if self._roles.agent else None)

    def _seed(self, case_id: str, repeat: int) -> int:
        return int(digest([self._manifest.configuration["seed"], case_id, repeat]), 16) % 2**31

    def _judges_owing(self, slot: Slot) -> list[str]:
        acted = self._run.acted[slot]
        return [name for name in self._roles.judges if not acted.is_settled_by(self._manifest.judges[name].id)]
