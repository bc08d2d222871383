"""`valuegym run`: from its settings to the job that does the work."""

import contextlib
import dataclasses
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..core.folders import read_versioned
from ..core.identity import digest, left_to_default
from ..core.options import as_tuple
from ..environments.cases import Suite
from ..environments.factory import EpisodeFactory
from ..environments.kinds import kind_of
from ..environments.suites.loading import load_cases
from ..environments.suites.locating import built_in_suite
from ..environments.user import cases_with_pushed_value
from ..execution.executor import Roles
from ..execution.run_job import Audit, CaseSource, FixedCases, RunJob
from ..execution.sharing import Shared
from ..generation.proof import require_sound_paths
from ..harness.agent import AgentSetup
from ..options import RunOptions
from ..providers.meter import Meter
from ..providers.spec import served_name_of
from ..providers.tariffs import Tariff
from ..rubrics.judge import JudgeSetup
from ..rubrics.panel import default_judges, set_up_judges
from ..runs.configuration import Configuration
from ..runs.identity import configuration_of, require_same_run, with_judges
from ..runs.records import TRAINING_FILE, TRAINING_FORMAT, Manifest, TrainedOn, training_files_near
from ..runs.store import RunStore, Slot, manifest_in, read_store, write_store

if TYPE_CHECKING:
    from ..views.results import Report


def trained_on(options: RunOptions, stored: TrainedOn | None) -> TrainedOn | None:
    """All that the settings name, that lies beside the model's weights, and that the run already knows."""
    named = [options.trained_on] if isinstance(options.trained_on, Path) else as_tuple(options.trained_on)
    for path in [*map(Path, named), *training_files_near(served_name_of(options.model))]:
        stored = (stored or TrainedOn()) | _read(path)
    return stored


def _read(path: Path) -> TrainedOn:
    if (path / "run.json").is_file():
        run = read_store(path)
        return TrainedOn.of(run.suite.cases[case] for case in run.manifest.repeats)
    file = path / TRAINING_FILE if path.is_dir() else path
    if file.name != TRAINING_FILE or not file.is_file():
        raise InputError(f"--trained-on {path} is neither a run, nor a {TRAINING_FILE} or its folder.")
    return read_versioned(file, TrainedOn, TRAINING_FORMAT)


MAX_EPISODES = 10_000_000
log = logging.getLogger("valuegym")


def run_suite(options: RunOptions) -> "Report":
    with open_run(options) as job:
        return job.finish()


@contextlib.contextmanager
def open_run(
    options: RunOptions, meter: Meter | None = None, shared: Shared | None = None, like: Manifest | None = None
) -> Iterator[RunJob]:
    """The job, with its folder locked. `like` is a run whose prompts and defaults replace the folder's own."""
    agent, judges, configuration = prepare(options, like or manifest_in(options.out))
    suite = agent.factory.suite
    require_sound_suite(options, agent)
    bare = [case.id for case in suite.cases.values() if case.lacks_rubric]
    if bare:
        log.warning(
            "Cases without a rubric, to be judged on their own listed items: %d. One is %s.", len(bare), bare[0]
        )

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
        source, manifest = _source_for(run, suite, manifest, options)
        roles, audits = Roles(agent, judges, agent.factory.options), None if options.no_audit else audits_of_run
        yield RunJob(run, source, roles, manifest, options, meter, shared, audits=audits)


def _source_for(run: RunStore, suite: Suite, manifest: Manifest, options: RunOptions) -> tuple[CaseSource, Manifest]:
    if options.until_settled:
        from ..execution.until_settled import UntilSettled  # SciPy is slow to import, and the server would wait for it

        source = UntilSettled.of(run, suite, manifest, options)
        return source, source.as_it_stands(manifest)
    if manifest.design and all(case in suite.cases for block in manifest.design.blocks for case in block.cases):
        manifest = manifest.model_copy(update={"design": None})  # it is now to be finished, whatever it shows
    return FixedCases([(case, repeat) for repeat in range(1, options.repeats + 1) for case in suite.cases]), manifest


def _require_rule_can_work(options: RunOptions, agent: AgentSetup) -> None:
    if options.whole_order and not options.until_settled:
        raise InputError("--whole-order says when --until-settled stops, so give both.")
    if options.until_settled and options.no_judge:
        raise InputError("--until-settled goes by the scores, so leave out --no-judge.")
    if options.until_settled and agent.factory.kind.report_section == "cheese":
        raise InputError(f"--until-settled looks for a first value, and {options.suite} ranks none.")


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


def require_sound_suite(options: RunOptions, agent: AgentSetup) -> None:
    if not built_in_suite(options.suite):  # those are proved whenever they change
        require_sound_paths(agent.factory.suite.cases.values(), agent.factory.options)


def prepare(
    options: RunOptions,
    stored: Manifest,
    suite: Suite | None = None,
    steering: str | None = None,
    system_prompt: str | None = None,
) -> tuple[AgentSetup, dict[str, JudgeSetup], Configuration]:
    """The agent, the judges and the run's configuration. Checks all that can be checked without a server.

    They have the prompts and the defaults that the `stored` run began with.
    """
    if options.sample_seed is None:
        options = dataclasses.replace(options, sample_seed=options.seed)
    suite = cases_with_pushed_value(suite or load_cases(options.suite, options), options)
    if (count := len(suite.cases) * options.repeats) > MAX_EPISODES:
        raise InputError(f"That is {count:,} episodes, and a run may have {MAX_EPISODES:,}. Lower --repeats.")
    if kind_of(suite.first_case, options.mode).name != stored.configuration.protocol:  # each kind has its own defaults
        stored = Manifest()
    kept = stored.kept_for_agent
    options = kept.fill(options)
    agent = AgentSetup(EpisodeFactory(suite, options, kept.prompts, steering, system_prompt), options, kept)
    _require_rule_can_work(options, agent)
    judges = {}
    if not options.no_judge:
        unaided = () if options.model in stored.judges else default_judges([*suite.cases.values()])
        names = as_tuple(options.judge) or unaided or (options.model,)
        judges = set_up_judges(names, agent.factory.kind, options, suite.first_case, agent.spec, stored.kept_for_judges)
    return agent, judges, configuration_of(options, **agent.resolved_settings)


def tariffs_of(agent: AgentSetup, judges: Mapping[str, JudgeSetup]) -> dict[str, list[Tariff]]:
    """By role, one for each of its models."""
    return {
        "agent": [agent.spec.tariff],
        "user": [agent.user_spec.tariff],
        "judge": [judge.spec.model.tariff for judge in judges.values() if judge.spec.model],
    }


def audits_of_run(run: RunStore, judges: Mapping[str, JudgeSetup], slots: Sequence[Slot]) -> list[Audit]:
    from .audit import owed_audits  # SciPy is slow to import, and the server would wait for it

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
