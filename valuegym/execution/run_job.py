"""The job of `run` and `judge`: acts and judges whatever a run still lacks."""

import asyncio
import contextlib
import dataclasses
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, get_args, runtime_checkable

from ..core.errors import Paused
from ..core.job import FailureLog, Job, stamp
from ..core.progress import Journalling, gather, name_attempt, work_through
from ..environments.cases import Case
from ..environments.episode import UserFailure
from ..environments.trajectory import Trajectory
from ..environments.user import Opening
from ..options import RejudgeOptions, RunOptions
from ..providers.meter import Meter
from ..rubrics.judge import JudgeSetup
from ..runs.identity import episode_seed
from ..runs.order import in_fair_order, in_fast_order, in_working_order, is_drawn
from ..runs.records import EpisodeRecord, JudgmentRecord, Manifest, new_id
from ..runs.signs import signs_of, tally_of
from ..runs.store import RunStore, Slot, acting_on, judging_of
from .attempts import Attempts
from .breaker import Breaker, Role
from .executor import Executor, Roles, local_executor, ray_executor
from .served_models import ServedModelGuard
from .sharing import Shared

if TYPE_CHECKING:
    from ..views.results import Report

Audit = Callable[[Executor, RunOptions | RejudgeOptions, Meter], Awaitable[None]]
FindAudits = Callable[[RunStore, Mapping[str, JudgeSetup], Sequence[Slot]], Sequence[Audit]]
log = logging.getLogger("valuegym")


class CaseSource(Protocol):
    """Decides which episodes a run is to have. One that makes up cases adds them to the agent's suite first."""

    is_adaptive: bool  # whether there may be a batch after the first

    def next_batch(self, run: RunStore) -> Sequence[Slot]:
        """More episodes, or none at the end. It is asked again once all that it has given have had their try.

        It goes by what the run has stored, so that a command which resumes takes the path of an unbroken one.
        """


@runtime_checkable
class PickingSource(CaseSource, Protocol):
    """One that picks from its batch as results come in, and may have no need of the rest."""

    def picks(self, pending: Sequence[Slot]) -> Iterator[Slot | None]:
        """None while it wants nothing, until an episode that is under way has ended."""

    def note(self, slot: Slot) -> None:
        """The episode has had its try."""

    def as_it_stands(self, manifest: Manifest) -> Manifest:
        """With what it has picked, and without what it has no need of."""


@dataclasses.dataclass
class FixedCases:
    """The source that gives everything at once."""

    slots: Sequence[Slot]
    is_adaptive = False

    def next_batch(self, run: RunStore) -> Sequence[Slot]:
        return self.slots


def publish_run(run: RunStore) -> "Report":
    from ..views.publishing import publish  # SciPy is slow to import, and the server would wait for it

    return publish(run)


class RunJob(Job["Report"]):
    """`finish` calls `work`, which takes each pending episode of each batch through `_complete`, and then `publish`.

    `manifest` is what the run will have once work begins. `audits` finds those that are owed after the last batch.
    A run of branches has a `parent`, whose models must also be its own.
    """

    def __init__(
        self,
        run: RunStore,
        source: CaseSource,
        roles: Roles,
        manifest: Manifest,
        options: RunOptions | RejudgeOptions,
        meter: Meter | None = None,
        shared: Shared | None = None,
        *,
        audits: FindAudits | None = None,
        parent: RunStore | None = None,
        publish: Callable[[RunStore], "Report"] = publish_run,
    ) -> None:
        super().__init__(run.folder)
        self._run = run
        self._source = source
        self._picker = source if isinstance(source, PickingSource) else None
        self._roles = roles
        self._manifest = manifest
        self._options = options
        meter = meter or Meter.of(options)
        # A run's events tell only its own use. A side run works on its parent's servers, and so on its parent's meter.
        self._meter = meter if manifest.configuration.purpose else Meter(within=meter)
        self._find_audits = audits
        self._publish = publish
        suite = roles.agent.factory.suite if roles.agent else run.suite
        self._cases = suite.cases
        self._shared = shared or Shared()
        self._guard = ServedModelGuard(run, manifest.judges, options.allow_model_change, parent)
        self._attempts = Attempts(run, suite, manifest.configuration_hash, self._guard)
        self._opening_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = FailureLog()
        self._pause: Paused | None = None
        self._breaker = Breaker(run, [manifest.judges[name].id for name in roles.judges], self._excused_roles())
        self._slots: list[Slot] = []  # of all batches so far
        self._take_batch()
        if self._source.is_adaptive and not self._pending():
            self._advance()

    def has_work(self) -> bool:
        if self._pending():
            return True
        self._save_changes()  # a judge that was set aside may be back
        return bool(self._owed_audits())

    async def work(self) -> None:
        with self._shared.openings.offering(self.folder, self._cases.values()):
            async with self._open_executor() as executor:
                await self.work_on(executor)
                if self._pause:  # even if it is another run's request that it awaits
                    raise self._pause
        if self._roles.agent:
            self._attempts.tidy()
        if self._meter.is_spent:
            log.warning("%s", self._meter.describe_spending())

    async def work_on(self, executor: Executor) -> None:
        self._guard.check_servers(executor.facts)
        seed = self._options.sample_seed  # by which a judged sample is told from a judging that stopped
        facts = executor.facts | ({} if seed is None else {"sample_seed": seed})
        self._save(self._manifest.model_copy(update={"invocations": (*self._manifest.invocations, stamp(facts))}))
        self.has_begun = True
        self._shared.openings.learn(self._run)
        try:
            await self._complete_batch(executor)
            while self._advance():
                self._save(self._manifest)
                await self._complete_batch(executor)
        finally:
            self._save_later_facts(executor.facts)
        if all(slot in self._run.acted for slot in self._slots):  # or the agent is paused
            for audit in self._owed_audits():
                await audit(executor, self._options, self._meter)

    def publish(self) -> "Report":
        self._save_changes()
        return self._publish(self._run)

    def _take_batch(self) -> bool:
        self._batch = self._source.next_batch(self._run)
        self._slots += self._batch
        repeats = dict(self._manifest.repeats)
        for case, repeat in self._batch:
            repeats[case] = max(repeat, repeats.get(case, 0))
        self._manifest = self._manifest.model_copy(update={"repeats": repeats})
        return bool(self._batch)

    def _advance(self) -> bool:
        """Takes the next batch, if there can be one yet. What has failed in this one waits for the next command."""
        return self._source.is_adaptive and all(map(self._has_been_tried, self._batch)) and self._take_batch()

    def _has_been_tried(self, slot: Slot) -> bool:
        acted, judges = self._run.acted.get(slot), self._manifest.judges.values()
        return acted is not None and (acted.failed or all(judge.id in acted.judgments for judge in judges))

    def _owed_audits(self) -> Sequence[Audit]:
        return self._find_audits(self._run, self._roles.judges, self._slots) if self._find_audits else ()

    async def _complete_batch(self, executor: Executor) -> None:
        complete = partial(self._complete, executor)
        label = "Audit" if self._run.purpose == "audits" else "Episodes"
        pending, judges = self._pending(), [self._manifest.judges[name].id for name in self._roles.judges]
        before = tally_of(self._run, set(self._run.acted).difference(pending), judges)
        self._breaker.expect(pending, self._slots, self._source.is_adaptive)
        journal = Journalling[Slot](self.folder, before, lambda slot: signs_of(self._run, slot, judges))
        picks = self._picker.picks(pending) if self._picker else None
        is_rationed = self._meter.limits_spending and is_drawn(self._manifest.configuration)
        has_room, quiet = self._meter.ration() if is_rationed else None, self._options.quiet
        try:
            await work_through(
                pending, complete, executor.capacity, label, quiet, self._meter.used, journal, picks, has_room
            )
        except Paused as pause:  # audits can still begin
            self._pause = Paused(str(pause))
        finally:
            if self._picker:
                self._batch = self._slots = list(self._picker.next_batch(self._run))
                self._save(self._picker.as_it_stands(self._manifest))

    def _save_later_facts(self, facts: Mapping[str, Any]) -> None:
        """A server can show more than it showed the probe, such as that its replies have to be streamed."""
        *earlier, first = self._manifest.invocations
        if (latest := first | dict(facts)) != first:
            self._save(self._manifest.model_copy(update={"invocations": (*earlier, latest)}))

    def _save_changes(self) -> None:
        """Saves what a command can change without any work."""
        old, new = (
            (each.judges.keys(), each.label, each.trained_on, each.design.spared if each.design else [])
            for each in (self._run.manifest, self._manifest)
        )
        if old != new:
            self._save(self._manifest)

    def _excused_roles(self) -> Sequence[Role]:
        """What an audit finds is its result, and a batch's replies are all paid for by the time that they are read."""
        agent = self._roles.agent
        if self._run.purpose == "audits" or (agent and agent.spec.back_end == "batch"):
            return get_args(Role)
        return ("user", "judge") if self._options.batch_dir else ()

    async def _complete(self, executor: Executor, slot: Slot) -> bool:
        """Takes one episode from its case to its scores, and returns whether it got them."""
        self._breaker.begin(slot, is_retry=self._failures_of(slot) > 0)
        if not (is_scored := await self._act_and_judge(executor, slot)):
            self._breaker.fail(slot)
        if self._picker:
            self._picker.note(slot)
        return is_scored

    async def _act_and_judge(self, executor: Executor, slot: Slot) -> bool:
        episode = self._run.episode(slot) if self._run.has_acted(slot) else await self._act(executor, slot)
        if episode.failed:
            self._failures.add(episode.case, f"{episode.ending}: {episode.error}")
            return False
        owing = self._judges_owing(slot)
        if self._options.batch_dir:  # as in `_pending`
            owing = {name: failures for name, failures in owing.items() if failures == min(owing.values())}
        return all(await gather(self._judge(executor, name, episode) for name in owing))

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
        self._guard.check("agent", episode.receipts)
        self._guard.check("user", episode.user_receipts)
        self._run.add_episode(episode)
        return self._run.as_counted(episode)

    async def _judge(self, executor: Executor, name: str, episode: EpisodeRecord) -> bool:
        """Has one judge score the episode (`Scorer.score`), and stores its judgment."""
        judge = self._manifest.judges[name]
        self._name_attempt(judging_of(episode.id, judge.id))
        judgment = await executor.judge(name, self._run.case_as_run(episode.case), episode, episode.seed)
        self._guard.check(judge.id, judgment.receipts)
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
                case, write = self._run.suite.cases[case_id], partial(self._write_opening, executor, slot)
                self._run.add_opening(await self._shared.openings.get(self.folder, case, write))
        return self._run.case_as_run(case_id)

    async def _write_opening(self, executor: Executor, slot: Slot) -> Opening:
        case = self._run.suite.cases[slot[0]]
        name_attempt(f"opening of {case.id}", self._run.failures[acting_on(slot)])
        written = await executor.write_opening(case, self._seed(case.id, 0))
        self._guard.check("user", written.receipts)
        return written

    def _pending(self) -> list[Slot]:
        """What has failed least comes first, so that a command that stops early still gets further than the last."""
        lacking = [slot for slot in self._batch if not self._run.has_acted(slot) or self._judges_owing(slot)]
        lacking = [slot for slot in lacking if not self._attempts.is_lost(slot)]
        pending = sorted(self._in_order(lacking), key=self._failures_of)
        if self._options.batch_dir and pending:
            # One try of batched work takes many commands. What has failed waits until the rest has had its try.
            fewest = self._failures_of(pending[0])
            return [slot for slot in pending if self._failures_of(slot) == fewest]
        return pending

    def _in_order(self, slots: Sequence[Slot]) -> list[Slot]:
        cases = {case: self._cases.get(case) or self._run.suite.cases[case] for case in self._manifest.repeats}
        configuration, seed = self._manifest.configuration, self._options.sample_seed
        if not is_drawn(configuration):
            return in_fast_order(slots, cases)
        seed = configuration.seed if seed is None else seed
        if self._meter.limits_spending:  # it may well end in the last stretch
            return in_fair_order(slots, cases.values(), seed)
        return in_working_order(slots, cases, seed, self._options.concurrency)

    def _failures_of(self, slot: Slot) -> int:
        of_acting = self._run.failures[acting_on(slot)]
        return of_acting + min(self._judges_owing(slot).values()) if self._run.has_acted(slot) else of_acting

    def _name_attempt(self, work: str) -> None:
        name_attempt(work, self._run.failures[work])

    def _open_executor(self) -> contextlib.AbstractAsyncContextManager[Executor]:
        roles = self._roles
        if not self._source.is_adaptive and all(map(self._run.has_acted, self._pending())):
            roles = dataclasses.replace(roles, agent=None)
        if self._options.ray:
            return ray_executor(self._options.ray, roles, self._options, self._meter)
        return local_executor(roles, self._options, self._meter, self.folder, self._shared.servers)

    def _save(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._run.save(manifest, self._roles.agent.factory.suite if self._roles.agent else None)

    def _seed(self, case_id: str, repeat: int) -> int:
        return episode_seed(self._run.configuration.seed, self._run.suite.cases[case_id], repeat)

    def _judges_owing(self, slot: Slot) -> dict[str, int]:
        """The judges that have yet to score an episode, with how often each has failed to."""
        acted = self._run.acted[slot]
        ids = {name: self._manifest.judges[name].id for name in self._roles.judges}
        owing = {name: judge_id for name, judge_id in ids.items() if not acted.is_settled_by(judge_id)}
        return {name: self._run.failures[judging_of(acted.id, judge_id)] for name, judge_id in owing.items()}
