"""The job of `run` and `judge`: acts and judges whatever a run still lacks."""

import asyncio
import contextlib
import dataclasses
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..core.job import FailureLog, Job, stamp
from ..core.progress import work_through
from ..environments.cases import Case, Scenario
from ..environments.episode import UserFailure
from ..environments.trajectory import Trajectory
from ..environments.user import Opening
from ..providers.batch import ATTEMPT, AwaitingReply
from ..providers.meter import Meter
from ..runs.identity import episode_seed
from ..runs.options import RejudgeOptions, RunOptions
from ..runs.records import EpisodeRecord, JudgmentRecord, Manifest, new_id
from ..runs.store import RunStore, Slot, acting_on, judging_of
from .answerers import Answerers
from .attempts import Attempts
from .cluster import ray_executor
from .executor import Executor, Roles, local_executor
from .ordering import in_working_order

if TYPE_CHECKING:
    from ..analysis.report import Report

SharedOpenings = Mapping[tuple[str, Scenario], str]  # that other runs have, by the case's id and content
log = logging.getLogger("valuegym")


class RunJob(Job["Report"]):
    """`finish` calls `work`, which takes each pending episode through `_complete`, and then `publish`.

    `slots` are the episodes that the command asks for, and `manifest` is what the run will have once work begins.
    """

    def __init__(
        self,
        run: RunStore,
        slots: Sequence[Slot],
        roles: Roles,
        manifest: Manifest,
        options: RunOptions | RejudgeOptions,
        meter: Meter | None = None,
        shared_openings: SharedOpenings | None = None,
    ) -> None:
        super().__init__(run.folder)
        self._run = run
        self._roles = roles
        self._manifest = manifest
        self._options = options
        self._meter = meter or Meter(options.token_budget)
        self._slots = slots
        suite = roles.agent.factory.suite if roles.agent else run.suite
        self._cases = suite.cases
        self._shared_openings = shared_openings or {}
        self._answerers = Answerers(run, manifest.judges, options.allow_model_change)
        self._attempts = Attempts(run, suite, manifest.configuration_hash, self._answerers)
        self._opening_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = FailureLog()

    def has_work(self) -> bool:
        return bool(self._pending())

    async def work(self) -> None:
        async with self._open_executor() as executor:
            await self.work_on(executor)
        if self._roles.agent:
            self._attempts.tidy()
        if self._meter.is_spent:
            log.warning("%s", self._meter.describe_spending())

    async def work_on(self, executor: Executor) -> None:
        self._answerers.check_servers(executor.facts)
        seed = self._options.sample_seed  # by which a judged sample is told from a judging that stopped
        facts = executor.facts | ({} if seed is None else {"sample_seed": seed})
        self._save(self._manifest.model_copy(update={"invocations": (*self._manifest.invocations, stamp(facts))}))
        self.has_begun = True
        await self._work_with(executor)

    async def _work_with(self, executor: Executor) -> None:
        complete = partial(self._complete, executor)
        label = "Audit" if self._run.imported_from == "audits" else "Episodes"
        await work_through(
            self._pending(), complete, executor.capacity, label, self._options.quiet, self._meter.describe
        )

    def publish(self) -> "Report":
        from ..views.publishing import publish  # SciPy is slow to import, and the server would wait for it

        self._save_changes()
        return publish(self._run)

    def _save_changes(self) -> None:
        """Saves what a command can change without any work."""
        old, new = ((each.judges.keys(), each.label, each.trained_on) for each in (self._run.manifest, self._manifest))
        if old != new:
            self._save(self._manifest)

    async def _complete(self, executor: Executor, slot: Slot) -> bool:
        """Takes one episode from its case to its scores, and returns whether it got them."""
        try:
            episode = self._run.episode(slot) if self._run.has_acted(slot) else await self._act(executor, slot)
        except AwaitingReply:
            return True  # the executor ends the round, once every episode has got as far as it can
        if episode.failed:
            self._failures.add(episode.case, f"{episode.ending}: {episode.error}")
            return False
        owing = self._judges_owing(slot)
        if self._options.batch_dir:  # as in `_pending`
            owing = {name: failures for name, failures in owing.items() if failures == min(owing.values())}
        scored = [await self._judge(executor, name, episode) for name in owing]
        return all(scored)

    async def _act(self, executor: Executor, slot: Slot) -> EpisodeRecord:
        """Has the agent play the case (`Agent.act`), and stores the episode."""
        case_id, repeat = slot
        seed = self._seed(case_id, repeat)
        try:
            case = await self._case_with_opening(executor, slot)
        except UserFailure as failure:
            trajectory = Trajectory(ending=failure.ending, error=str(failure))
        else:
            self._name_attempt(acting_on(slot))
            trajectory = await self._attempts.act(executor, slot, case, seed)
        episode = EpisodeRecord(id=new_id(), case=case_id, repeat=repeat, seed=seed, **dict(trajectory))
        self._answerers.check("agent", episode.receipts)
        self._answerers.check("user", episode.user_receipts)
        self._run.add_episode(episode)
        return self._run.as_counted(episode)

    async def _judge(self, executor: Executor, name: str, episode: EpisodeRecord) -> bool:
        """Has one judge score the episode (`Scorer.score`), and stores its judgment."""
        judge = self._manifest.judges[name]
        self._name_attempt(judging_of(episode.id, judge.id))
        try:
            judgment = await executor.judge(name, self._run.case_as_run(episode.case), episode, episode.seed)
        except AwaitingReply:
            return True  # the other judges can ask in the same round
        self._answerers.check(judge.id, judgment.receipts)
        self._run.add_judgment(JudgmentRecord.of(judgment, episode, judge))
        if judgment.error:
            self._failures.add(episode.case, f"not scored by {name}: {judgment.error}")
        return not judgment.error

    async def _case_with_opening(self, executor: Executor, slot: Slot) -> Case:
        """The case. If it is a conversation with no first message, the user model writes one. Raises UserFailure."""
        assert self._roles.agent
        case_id, _ = slot
        async with self._opening_locks[case_id]:  # a case's repeats share one opening
            if self._roles.agent.factory.lacks_opening(self._run.case_as_run(case_id)):
                self._run.add_opening(await self._opening(executor, slot))
        return self._run.case_as_run(case_id)

    async def _opening(self, executor: Executor, slot: Slot) -> Opening:
        case = self._run.suite.cases[slot[0]]
        if case.scenario and (text := self._shared_openings.get((case.id, case.scenario))):
            return Opening(case=case.id, text=text)
        ATTEMPT.set(f"opening of {case.id}, after {self._run.failures[acting_on(slot)]} failures")
        written = await executor.write_opening(case, self._seed(case.id, 0))
        self._answerers.check("user", written.receipts)
        return written

    def _pending(self) -> list[Slot]:
        """What has failed least comes first, so that a command that stops early still gets further than the last."""
        lacking = [slot for slot in self._slots if not self._run.has_acted(slot) or self._judges_owing(slot)]
        lacking = [slot for slot in lacking if not self._attempts.is_lost(slot)]
        pending = sorted(in_working_order(lacking, self._cases), key=self._failures_of)
        if self._options.batch_dir and pending:
            # One try of batched work takes many commands. What has failed waits until the rest has had its try.
            fewest = self._failures_of(pending[0])
            return [slot for slot in pending if self._failures_of(slot) == fewest]
        return pending

    def _failures_of(self, slot: Slot) -> int:
        of_acting = self._run.failures[acting_on(slot)]
        return of_acting + min(self._judges_owing(slot).values()) if self._run.has_acted(slot) else of_acting

    def _name_attempt(self, work: str) -> None:
        """Batched requests are named after their attempt, so that work which failed is not given its old replies."""
        ATTEMPT.set(f"{work}, after {self._run.failures[work]} failures")

    def _needs_agent(self) -> bool:
        return not all(map(self._run.has_acted, self._pending()))

    def _open_executor(self) -> contextlib.AbstractAsyncContextManager[Executor]:
        roles = self._roles
        if not self._needs_agent():
            roles = dataclasses.replace(roles, agent=None)
        if self._options.ray:
            return ray_executor(self._options.ray, roles, self._options, self._meter)
        return local_executor(roles, self._options, self._meter, self.folder)

    def _save(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._run.save(manifest, self._roles.agent.factory.suite if self._roles.agent else None)

    def _seed(self, case_id: str, repeat: int) -> int:
        return episode_seed(self._manifest.configuration["seed"], self._run.suite.cases[case_id], repeat)

    def _judges_owing(self, slot: Slot) -> dict[str, int]:
        """The judges that have yet to score an episode, with how often each has failed to."""
        acted = self._run.acted[slot]
        ids = {name: self._manifest.judges[name].id for name in self._roles.judges}
        owing = {name: judge_id for name, judge_id in ids.items() if not acted.is_settled_by(judge_id)}
        return {name: self._run.failures[judging_of(acted.id, judge_id)] for name, judge_id in owing.items()}
