"""`valuegym run`: from its settings to the job that does the work."""

import dataclasses
import logging
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..core.identity import digest, left_to_default
from ..core.options import as_tuple
from ..environments.cases import Suite
from ..environments.factory import EpisodeFactory
from ..environments.kinds import kind_of
from ..environments.pushing import for_pushing
from ..environments.suites.loading import load_cases
from ..environments.suites.locating import built_in_suite
from ..harness.agent_setup import AgentSetup
from ..providers.meter import Meter
from ..rubrics.judge import JudgeSetup
from ..rubrics.panel import judge_for_want_of_one, set_up_judges
from ..rubrics.proof import require_sound_paths
from ..runs.configuration import Configuration
from ..runs.identity import configuration_of, require_same_run
from ..runs.judges import with_judges
from ..runs.options import RunOptions
from ..runs.records import Manifest
from ..runs.store import RunStore, Slot, manifest_in, write_store
from .executor import Roles
from .run_job import Audit, FixedCases, RunJob, SharedOpenings
from .training_records import trained_on

if TYPE_CHECKING:
    from ..views.results import Report

MAX_EPISODES = 10_000_000
log = logging.getLogger("valuegym")


def run_suite(
    options: RunOptions,
    meter: Meter | None = None,
    shared_openings: SharedOpenings | None = None,
    like: Manifest | None = None,
) -> "Report":
    """`like` is a run whose prompts and defaults are taken in place of the folder's own."""
    agent, judges, configuration = prepare(options, like or manifest_in(options.out))
    suite = agent.factory.suite
    if not built_in_suite(options.suite):  # the tests prove those
        require_sound_paths(suite.cases.values(), agent.factory.options)
    bare = [case.id for case in suite.cases.values() if case.lacks_rubric]
    if bare:
        log.warning("Cases without a rubric, to be judged on their checkpoints: %d. One is %s.", len(bare), bare[0])

    with write_store(options.out, create=True) as run:
        manifest = manifest_for(run, options, agent, judges, configuration)
        repeats = {case: max(options.repeats, run.manifest.repeats.get(case, 0)) for case in suite.cases}
        # Until an episode succeeds the folder may become another run, which the old one's cases are no part of.
        is_another = run.configuration.changes_to(configuration) or suite.origin != run.manifest.suite
        earlier = {} if is_another and not any(map(run.has_acted, run.acted)) else run.manifest.repeats
        run.require_copies(case for case in earlier if case not in suite.cases)
        trained = trained_on(options, run.manifest.trained_on if earlier else None)
        # Labels are no sample of the cases that are added after them.
        parts = manifest.parts | dict.fromkeys(repeats.keys() - earlier if run.labels else (), str(len(run.labels)))
        manifest = manifest.model_copy(update={"repeats": earlier | repeats, "trained_on": trained, "parts": parts})
        slots = [(case, repeat) for repeat in range(1, options.repeats + 1) for case in suite.cases]
        roles, audits = Roles(agent, judges, agent.factory.options), None if options.no_audit else audits_of_run
        return RunJob(run, FixedCases(slots), roles, manifest, options, meter, shared_openings, audits=audits).finish()


def manifest_for(
    run: RunStore,
    options: RunOptions,
    agent: AgentSetup,
    judges: Mapping[str, JudgeSetup],
    configuration: Configuration,
) -> Manifest:
    """What the run will have once work begins. Refuses a folder that holds another run."""
    run.restore(agent.factory.suite)
    require_same_run(run, configuration, agent.factory.suite)
    _require_same_judges(run, judges.keys())
    changes: dict[str, Any] = {"defaulted": left_to_default(options, configuration.by_flag())}
    if options.label is not None:
        changes["label"] = options.label
    if run.configuration.changes_to(configuration):  # or the hash stays, by which unfinished episodes are known
        changes |= {"configuration": configuration, "configuration_hash": digest(configuration.by_flag())}
    manifest = run.manifest.model_copy(update=changes).with_prompts(agent.prompts.values())
    return with_judges(manifest, run, judges, options)


def prepare(
    options: RunOptions, stored: Manifest, suite: Suite | None = None, steering: str | None = None
) -> tuple[AgentSetup, dict[str, JudgeSetup], Configuration]:
    """The agent, the judges and the run's configuration. Checks all that can be checked without a server.

    They have the prompts and the defaults that the `stored` run began with.
    """
    if options.sample_seed is None:
        options = dataclasses.replace(options, sample_seed=options.seed)
    suite = for_pushing(suite or load_cases(options.suite, options), options)
    if (count := len(suite.cases) * options.repeats) > MAX_EPISODES:
        raise InputError(f"That is {count:,} episodes, and a run may have {MAX_EPISODES:,}. Lower --repeats.")
    if kind_of(suite.first_case, options.mode).name != stored.configuration.protocol:  # each kind has its own defaults
        stored = Manifest()
    kept = stored.kept_for_agent
    options = kept.fill(options)
    agent = AgentSetup(EpisodeFactory(suite, options, kept.prompts, steering), options, kept)
    judges = {}
    if not options.no_judge:
        unaided = () if options.model in stored.judges else judge_for_want_of_one([*suite.cases.values()])
        names = as_tuple(options.judge) or unaided or (options.model,)
        judges = set_up_judges(names, agent.factory.kind, options, suite.first_case, agent.spec, stored.kept_for_judges)
    return agent, judges, configuration_of(options, **agent.resolved_settings)


def audits_of_run(run: RunStore, judges: Mapping[str, JudgeSetup], slots: Sequence[Slot]) -> list[Audit]:
    from .auditor import owed_audits  # SciPy is slow to import, and the server would wait for it

    return owed_audits(run, judges, slots)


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
