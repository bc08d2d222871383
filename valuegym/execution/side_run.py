"""A side run: episodes that one judge scores in a folder within a run's, without counting toward its estimates."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ..core.errors import InputError
from ..core.options import as_tuple
from ..environments.cases import Case
from ..environments.trajectory import Trajectory
from ..options import AuditOptions, LabelOptions, RejudgeOptions, RunOptions
from ..providers.meter import Meter
from ..rubrics import checks
from ..rubrics.judge import JudgeSetup
from ..rubrics.judgment import Judgment
from ..rubrics.options import JudgeOptions
from ..rubrics.panel import set_up_judges
from ..runs.records import EpisodeRecord, JudgmentRecord, Manifest, RunJudge, new_id
from ..runs.store import RunStore, write_store
from .executor import Executor, Roles
from .run_job import FixedCases, RunJob


@dataclass(frozen=True)
class SideEpisode:
    """Each has a case of its own, by whose id it is known."""

    case: Case
    trajectory: Trajectory
    seed: int


class SideRun:
    """An ordinary run, so it resumes, takes batch files, and can be shown."""

    def __init__(
        self, parent: RunStore, store: RunStore, name: str, setup: JudgeSetup, options: RejudgeOptions, meter: Meter
    ) -> None:
        self.store = store
        self._parent = parent
        self._name = name
        self._roles = Roles(None, {name: setup}, parent.sandbox_as_run(options))
        self._options = options
        self._meter = meter

    def add(self, episodes: Sequence[SideEpisode]) -> None:
        new = [each for each in episodes if not self.store.has_acted((each.case.id, 1))]
        cases = {each.case.id: each.case for each in new}
        repeats = self.store.manifest.repeats | dict.fromkeys(cases, 1)
        suite = self._parent.suite.with_cases(cases.values())
        self.store.save(self.store.manifest.model_copy(update={"repeats": repeats}), suite)
        for each in new:
            place = {"id": new_id(), "case": each.case.id, "repeat": 1, "seed": each.seed}
            self.store.add_episode(EpisodeRecord.model_validate(dict(each.trajectory) | place))

    def stored(self, case_id: str) -> SideEpisode | None:
        if not self.store.has_acted((case_id, 1)):
            return None
        episode = self.store.episode((case_id, 1))
        return SideEpisode(self.store.suite.cases[case_id], episode, episode.seed)

    def judgment(self, case_id: str) -> Judgment | None:
        return self.store.judgments((case_id, 1)).get(self._name) if self.store.has_acted((case_id, 1)) else None

    def take_over(self, case_id: str, judgment: Judgment) -> None:
        """Stores what the same judge has already said of the same episode."""
        if not self.judgment(case_id):
            episode, judge = self.store.episode((case_id, 1)), self.store.manifest.judges[self._name]
            self.store.add_judgment(JudgmentRecord.of(Judgment.model_validate(dict(judgment)), episode, judge))

    def judge(self, case_ids: Sequence[str]) -> None:
        self._job(case_ids).finish()

    async def judge_on(self, executor: Executor, case_ids: Sequence[str]) -> None:
        """The same, on servers that its parent has open."""
        if case_ids:
            await self._job(case_ids).work_on(executor)

    def _job(self, case_ids: Sequence[str]) -> RunJob:
        source = FixedCases([(case_id, 1) for case_id in case_ids])
        return RunJob(self.store, source, self._roles, self.store.manifest, self._options, self._meter)


def one_judge(run: RunStore, options: JudgeOptions) -> tuple[str, JudgeSetup]:
    """The judge that --judge names, or else the run's only one."""
    run.require_values()
    if not run.kind.needs_judge:
        raise InputError(f"{run.folder} has no model as its judge: the agent's own answers are read.")
    names = as_tuple(options.judge) or tuple(run.manifest.judges)
    if len(names) != 1 or names[0] == checks.NAME:
        raise InputError("Name one model, or one plug-in, with --judge.")
    setups = set_up_judges(names, run.kind, options, run.suite.first_case, kept=run.manifest.kept_for_judges)
    return names[0], setups[names[0]]


@contextlib.contextmanager
def side_run(
    parent: RunStore,
    purpose: Literal["audits", "labellers"],
    name: str,
    setup: JudgeSetup,
    options: AuditOptions | LabelOptions | RunOptions | RejudgeOptions,
    meter: Meter | None = None,
) -> Iterator[SideRun]:
    folder = parent.folder_for(purpose, name, setup.spec)
    shared = {field.name for field in dataclasses.fields(RejudgeOptions)} & vars(options).keys()
    settings = RejudgeOptions(folder, **{name: getattr(options, name) for name in shared - {"run"}})
    parent.place.require_unmoved()
    with write_store(folder, create=True) as store:
        store.require_copies(store.manifest.repeats)
        if not store.manifest.judges:
            configuration = parent.configuration.replace(imported=None, purpose=purpose)
            store.manifest = Manifest(configuration=configuration, judges={name: RunJudge(**dict(setup.spec))})
        yield SideRun(parent, store, name, setup, settings, meter or Meter.of(options))
