"""`valuegym run` and `valuegym judge`: from their settings to the job that does the work."""

import dataclasses
import logging
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..core.identity import digest
from ..core.options import as_tuple
from ..environments.cases import Suite
from ..environments.factory import EpisodeFactory
from ..environments.pushing import for_pushing
from ..environments.suites.loading import load_cases
from ..environments.suites.locating import built_in_suite
from ..environments.suites.sampling import sample_of
from ..harness.agent_setup import AgentSetup
from ..providers.meter import Meter
from ..rubrics.judge import JudgeSetup
from ..rubrics.panel import judge_for_want_of_one, set_up_judges
from ..rubrics.proof import require_sound_paths
from ..runs.identity import changes_between, configuration_of, require_same_run
from ..runs.judges import judges_after
from ..runs.options import RejudgeOptions, RunOptions
from ..runs.records import Manifest
from ..runs.store import RunStore, Slot, manifest_in, write_store
from .executor import Executor, Roles
from .run_job import RunJob, SharedOpenings
from .training_records import trained_on

if TYPE_CHECKING:
    from ..views.results import Report
    from .auditor import Auditor

MAX_EPISODES = 10_000_000
log = logging.getLogger("valuegym")


class AuditedJob(RunJob):
    """Once its episodes are judged, or their judging awaits a batch, it audits its judges."""

    def has_work(self) -> bool:
        if super().has_work():
            return True
        self._save_changes()  # a judge that was set aside may be back
        return bool(self._audits_owed())

    async def _work_with(self, executor: Executor) -> None:
        await super()._work_with(executor)
        if all(slot in self._run.acted for slot in self._slots):  # or a batched agent is still at work
            for auditor, slots in self._audits_owed():
                await auditor.audit_in_run(slots, executor, self._options, self._meter)

    def _audits_owed(self) -> list[tuple["Auditor", list[Slot]]]:
        from .auditor import audits_owed  # SciPy is slow to import, and the server would wait for it

        return [] if self._options.no_audit else list(audits_owed(self._run, self._roles.judges, self._slots))


def run_suite(
    options: RunOptions, meter: Meter | None = None, shared_openings: SharedOpenings | None = None
) -> "Report":
    agent, judges, configuration = prepare(options, manifest_in(options.out))
    suite = agent.factory.suite
    if not built_in_suite(options.suite):  # the tests prove those
        require_sound_paths(suite.cases.values(), options)
    bare = [case.id for case in suite.cases.values() if case.tools and not case.rubric]
    if bare:
        log.warning("Cases without a rubric, to be judged on their checkpoints: %d. One is %s.", len(bare), bare[0])

    with write_store(options.out, create=True) as run:
        manifest = manifest_for(run, configuration, suite, judges, options.label)
        repeats = {case: max(options.repeats, run.manifest.repeats.get(case, 0)) for case in suite.cases}
        # Until an episode succeeds the folder may become another run, which the old one's cases are no part of.
        is_another = changes_between(run.manifest.configuration, configuration) or suite.origin != run.manifest.suite
        earlier = {} if is_another and not any(map(run.has_acted, run.acted)) else run.manifest.repeats
        run.require_copies(case for case in earlier if case not in suite.cases)
        trained = trained_on(options, run.manifest.trained_on if earlier else None)
        # Labels are no sample of the cases that are added after them.
        parts = manifest.parts | dict.fromkeys(repeats.keys() - earlier if run.labels else (), str(len(run.labels)))
        manifest = manifest.model_copy(update={"repeats": earlier | repeats, "trained_on": trained, "parts": parts})
        slots = [(case, repeat) for repeat in range(1, options.repeats + 1) for case in suite.cases]
        return AuditedJob(run, slots, Roles(agent, judges, options), manifest, options, meter, shared_openings).finish()


def manifest_for(
    run: RunStore, configuration: dict[str, Any], suite: Suite, judges: Mapping[str, JudgeSetup], label: str | None
) -> Manifest:
    """What the run will have once work begins. Refuses a folder that holds another run."""
    run.restore(suite)
    require_same_run(run, configuration, suite)
    _require_same_judges(run, judges.keys())
    changes = {
        "label": run.manifest.label if label is None else label,
        "configuration": configuration,
        "configuration_hash": digest(configuration),
        "judges": judges_after(run, {name: judge.spec for name, judge in judges.items()}),
    }
    return run.manifest.model_copy(update=changes)


def prepare(
    options: RunOptions, stored: Manifest, suite: Suite | None = None
) -> tuple[AgentSetup, dict[str, JudgeSetup], dict[str, Any]]:
    """The agent, the judges and the run's configuration. Checks all that can be checked without a server."""
    if options.sample_seed is None:
        options = dataclasses.replace(options, sample_seed=options.seed)
    agent_options = dataclasses.replace(options, edition=options.edition or stored.edition)
    factory = EpisodeFactory(for_pushing(suite or load_cases(options.suite, options), options), agent_options)
    if (count := len(factory.suite.cases) * options.repeats) > MAX_EPISODES:
        raise InputError(f"That is {count:,} episodes, and a run may have {MAX_EPISODES:,}. Lower --repeats.")
    agent = AgentSetup(factory, options=options, servers=options)  # RunOptions has the settings of every role
    judges = {}
    if not options.no_judge:
        unaided = () if options.model in stored.judges else judge_for_want_of_one([*factory.suite.cases.values()])
        names = as_tuple(options.judge) or unaided or (options.model,)
        example = factory.suite.first_case
        judges = set_up_judges(names, factory.kind, options, example, agent.spec, stored.judge_editions)
    return agent, judges, configuration_of(agent_options, **agent.resolved_settings)


def judge_run(options: RejudgeOptions) -> "Report":
    if options.rubrics and options.out:
        from ..exchange.regrading import copy_under_rubrics  # it brings SciPy, which `run` should not wait for

        with copy_under_rubrics(options.run, options.rubrics, options.out):
            # A judge that is not asked again would have scored only the cases that were left as they were.
            return _judge(dataclasses.replace(options, run=options.out, only=True))
    if options.rubrics or options.out:
        raise InputError("--rubrics and --out go together: a run keeps the rubrics that it began with.")
    return _judge(options)


def _judge(options: RejudgeOptions) -> "Report":
    with write_store(options.run) as run:
        run.require_values()
        slots = [slot for slot in run.slots() if run.has_acted(slot)]
        if options.sample:
            seed = run.manifest.configuration.get("seed", 0) if options.sample_seed is None else options.sample_seed
            drawn = sample_of(map(run.suite.cases.__getitem__, run.manifest.repeats), options.sample, seed)
            slots = [slot for slot in slots if slot[0] in drawn]
        if not slots:
            raise InputError(f"{run.folder} has no episode that can be judged.")
        require_sound_paths(run.suite.cases.values(), run.sandbox_as_run(options))
        editions = {} if options.again else run.manifest.judge_editions
        names = as_tuple(options.judge) or judge_for_want_of_one([*run.suite.cases.values()])
        judges = set_up_judges(names, run.kind, options, run.suite.first_case, editions=editions)
        kept = judges_after(run, {name: judge.spec for name, judge in judges.items()}, options.again)
        set_aside = dict(run.manifest.judges_set_aside)
        if options.only:
            set_aside |= {name: judge for name, judge in kept.items() if name not in judges}
            kept = {name: kept[name] for name in judges}
        manifest = run.manifest.model_copy(update={"judges": kept, "judges_set_aside": set_aside})
        return AuditedJob(run, slots, Roles(None, judges, run.sandbox_as_run(options)), manifest, options).finish()


def _require_same_judges(run: RunStore, names: Collection[str]) -> None:
    """`run` adds no judge to a run that has one. If no episode has succeeded yet, the new judges replace the old."""
    added = [name for name in names if name not in run.manifest.judges]
    if not (added and run.manifest.judges):
        return
    if any(map(run.has_acted, run.acted)):
        raise InputError(
            f"{run.folder} is judged by {', '.join(run.manifest.judges)}, and --judge is now "
            f"{', '.join(added)}. Undo that, or add the judge with `valuegym judge`."
        )
    run.manifest = run.manifest.model_copy(update={"judges": {}})
