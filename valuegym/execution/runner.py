"""The runner: acts and judges whatever a run still lacks."""

import asyncio
import contextlib
import logging
import platform
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from ..analysis.report import Report
from ..core.blocking import block_on
from ..core.errors import InputError, RunStopped
from ..core.progress import work_through
from ..environments.cases import Case, Suite
from ..environments.factory import Stage
from ..environments.suites.loading import load_suite
from ..environments.trajectory import Trajectory
from ..harness.agent import Agent
from ..providers.model import Meter
from ..providers.spec import as_tuple
from ..rubrics.judge import Judge
from ..rubrics.panel import make_judges
from ..runs.identity import configuration_of, digest, require_same_run, seat_judges
from ..runs.options import RejudgeOptions, RunOptions
from ..runs.records import EpisodeRecord, JudgmentRecord, RunJudge, new_id
from ..runs.store import Run, Slot, write_run
from ..views.publishing import publish
from .cluster import ray_crew
from .executor import Crew, local_crew

FAILURES_LOGGED = 10
log = logging.getLogger("valuegym")


def prepare(options: RunOptions) -> tuple[Suite, Agent, dict[str, Judge]]:
    """Checks all that can be checked without a server."""
    suite = load_suite(options.suite, options)
    stage = Stage(suite, options)
    agent = Agent(stage, options, options)
    names, example = as_tuple(options.judge) or (options.model,), next(iter(suite.cases.values()))
    judges = {} if options.no_judge else make_judges(names, stage.protocol, options, example, agent.spec)
    return suite, agent, judges


def run_suite(options: RunOptions, meter: Meter | None = None) -> Report:
    suite, agent, judges = prepare(options)
    if bare := [case.id for case in suite.cases.values() if case.tools and not case.rubric]:
        log.warning("Cases without a rubric, to be judged on their checkpoints: %d. One is %s.", len(bare), bare[0])
    configuration = configuration_of(options, **agent.resolved_settings)

    with write_run(options.out, create=True) as run:
        require_same_run(run, configuration, suite)
        if (strangers := judges.keys() - run.manifest.judges.keys()) and run.manifest.judges:
            if any(run.has_acted(slot) for slot in run.acted):
                raise InputError(
                    f"{run.folder} is judged by {', '.join(run.manifest.judges)}, and --judge is now "
                    f"{', '.join(strangers)}. Undo that, or add the judge with `valuegym judge`."
                )
            run.manifest = run.manifest.model_copy(update={"judges": {}})
        repeats = {case: max(options.repeats, run.manifest.repeats.get(case, 0)) for case in suite.cases}
        slots = [(case, repeat) for repeat in range(1, options.repeats + 1) for case in suite.cases]
        seats = seat_judges(run, {name: judge.spec for name, judge in judges.items()})
        job = _Job(run, judges, seats, meter or Meter(options.token_budget), agent)
        changes = {
            "configuration": configuration,
            "configuration_hash": digest(configuration),
            "repeats": run.manifest.repeats | repeats,
        }
        return job.finish(slots, options, suite=suite, **changes)


def judge_run(options: RejudgeOptions) -> Report:
    with write_run(options.run) as run:
        if not (slots := [slot for slot in run.slots() if run.has_acted(slot)]):
            raise InputError(f"{run.folder} has no episode that can be judged.")
        judges = make_judges(as_tuple(options.judge), run.protocol, options, run.suite.cases[slots[0][0]])
        seats = seat_judges(run, {name: judge.spec for name, judge in judges.items()}, options.again)
        changes: dict[str, Any] = {}
        if options.only:
            others = {name: seat for name, seat in seats.items() if name not in judges}
            seats = {name: seats[name] for name in judges}
            changes = {"judges_set_aside": run.manifest.judges_set_aside | others}
        return _Job(run, judges, seats, Meter(options.token_budget)).finish(slots, options, **changes)


class _Job:
    def __init__(
        self,
        run: Run,
        judges: Mapping[str, Judge],
        seats: dict[str, RunJudge],
        meter: Meter,
        agent: Agent | None = None,
    ) -> None:
        self.run, self.judges, self.seats, self.meter, self.agent = run, judges, seats, meter, agent
        self._opening_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = 0
        self._has_begun = False

    def finish(self, slots: list[Slot], options: RunOptions | RejudgeOptions, **changes: Any) -> Report:
        pending = [slot for slot in slots if not self.run.has_acted(slot) or self._judges_owing(slot)]
        try:
            with self._stopping_resumably():
                if pending:
                    block_on(self._work(pending, options, changes))
                elif self.seats.keys() != self.run.manifest.judges.keys():
                    self.run.update(judges=self.seats, **changes)
                return publish(self.run)
        except (RunStopped, KeyboardInterrupt):
            if self._has_begun:
                with contextlib.suppress(OSError):
                    publish(self.run)
            raise

    async def _work(self, pending: list[Slot], options: RunOptions | RejudgeOptions, changes: dict[str, Any]) -> None:
        agent = None if all(map(self.run.has_acted, pending)) else self.agent
        hire = partial(ray_crew, options.ray) if options.ray else local_crew
        async with hire(agent, self.judges, options, self.meter) as crew:
            invocation = {
                "started": datetime.now(UTC).isoformat(timespec="seconds"),
                "versions": {"python": platform.python_version(), "valuegym": version("valuegym")},
                **crew.facts,
            }
            self.run.update(judges=self.seats, invocations=(*self.run.manifest.invocations, invocation), **changes)
            self._has_begun = True
            complete = partial(self._complete, crew)
            await work_through(
                pending, complete, crew.capacity, "Episodes", options.quiet, lambda: f", {self.meter.tokens:,} tokens,"
            )

    async def _complete(self, crew: Crew, slot: Slot) -> bool:
        case_id, repeat = slot
        case = self.run.suite.cases[case_id]
        if self.run.has_acted(slot):
            episode = self.run.episode(slot)
        else:
            seed = self._seed(case_id, repeat)
            trajectory = await self._act(crew, case, seed)
            episode = EpisodeRecord(id=new_id(), case=case_id, repeat=repeat, seed=seed, **dict(trajectory))
            self.run.add_episode(episode)
            if episode.failed:
                return self._failed(case_id, f"{episode.ending}: {episode.error}")
        succeeded = True
        for name in self._judges_owing(slot):
            judgment = await crew.judge(name, case, episode, episode.seed)
            keys = {"episode": episode.id, "judge": self.seats[name].id, "case": case_id, "repeat": repeat}
            self.run.add_judgment(JudgmentRecord.model_validate(keys | dict(judgment)))
            if judgment.error:
                succeeded = self._failed(case_id, f"not scored by {name}: {judgment.error}")
        return succeeded

    async def _act(self, crew: Crew, case: Case, seed: int) -> Trajectory:
        if self.agent and self.agent.lacks_opening(case):
            async with self._opening_locks[case.id]:  # a case's repeats share one opening
                if case.id not in self.run.openings:
                    written = await crew.write_opening(case, self._seed(case.id, 0))
                    if isinstance(written, Trajectory):
                        return written
                    self.run.add_opening(written)
        return await crew.act(self.run.case_as_run(case.id), seed)

    def _seed(self, case_id: str, repeat: int) -> int:
        return int(digest([self.run.manifest.configuration["seed"], case_id, repeat]), 16) % 2**31

    def _judges_owing(self, slot: Slot) -> list[str]:
        return [name for name in self.judges if not self.run.acted[slot].is_settled_by(self.seats[name].id)]

    def _failed(self, case_id: str, reason: str) -> bool:
        self._failures += 1
        if self._failures <= FAILURES_LOGGED:
            more = " (Later failures are only counted.)" if self._failures == FAILURES_LOGGED else ""
            log.warning("%s: %.400s%s", case_id, reason, more)
        return False

    @contextlib.contextmanager
    def _stopping_resumably(self) -> Iterator[None]:
        try:
            yield
        except (RunStopped, OSError) as error:
            cause = f"{self.run.folder} cannot be written: {error}." if isinstance(error, OSError) else str(error)
            if not (self._has_begun or self.meter.is_spent):
                raise InputError(cause) from None
            raise RunStopped(f"{cause}\nWhat was finished is saved. Run the same command to carry on.") from None
