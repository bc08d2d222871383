"""`valuegym branch`: samples an episode again from some of its steps. The samples are an ordinary run."""

import dataclasses
from pathlib import Path

from ..core.blocking import block_on
from ..core.errors import InputError
from ..environments.cases import Case, Suite
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, read_store, write_store
from ..views.results import Branching, write_result
from .branch_cases import branch_case, edited_case, read_edit, require_same_world
from .branch_job import BranchJob
from .executor import Roles
from .inheritance import SETTINGS, inherited_options, require_inherited
from .options import BranchOptions
from .runner import manifest_for, prepare

TEMPERATURE = 1.0  # for a run that had none: the model's own distribution


def branch_episode(options: BranchOptions) -> Branching:
    parent = read_store(options.run)
    episode = _episode(parent, options)
    cases = block_on(_cases(parent, episode, options))
    environments = {case.environment: parent.suite.environments[case.environment] for case in cases if case.tools}
    suite = Suite({case.id: case for case in cases}, environments, "branches")
    defaults = {field.name: field.default for field in dataclasses.fields(options)}
    given = {name: value for name, value in vars(options).items() if name in SETTINGS and value != defaults[name]}
    given["temperature"] = options.temperature or parent.manifest.configuration.get("temperature") or TEMPERATURE
    with inherited_options(parent, given) as settings:
        agent, judges, configuration = prepare(settings, parent.manifest, suite)
    configuration["branched"] = True  # so that neither kind of run can be resumed as the other
    as_parent = configuration | {"branched": parent.manifest.configuration.get("branched")}
    require_inherited(parent, as_parent, {} if options.judge else judges)

    with write_store(options.out, create=True) as run:
        manifest = manifest_for(run, configuration, suite, judges, options.label)
        is_along = options.at is None and not options.edit
        roles = Roles(agent, judges, settings)
        report = BranchJob(run, parent, cases, options.samples, is_along, roles, manifest, settings).finish()
        found = next(each for each in report.branches if (each.case, each.repeat) == (episode.case, episode.repeat))
        write_result(found, run.folder / "curve.svg")
        return found


def _episode(run: RunStore, options: BranchOptions) -> EpisodeRecord:
    if run.purpose:
        raise InputError(f"{run.folder} holds episodes that another run's judge was tried on. Branch that run.")
    if run.imported_from:
        raise InputError(f"{run.folder} was imported: its agent is not known, so it cannot be branched.")
    if Path(options.out).resolve() == run.folder.resolve():
        raise InputError("Branches are a run of their own. Give --out another folder.")
    run.require_episode(options.case, options.repeat)
    episode = run.episode((options.case, options.repeat))
    if episode.failed:
        raise InputError(f"That episode has nothing to branch: it ended as {episode.ending}. Resume its run first.")
    if not episode.steps:
        raise InputError("That episode has no steps to branch: only its probabilities were read.")
    return episode


async def _cases(run: RunStore, episode: EpisodeRecord, options: BranchOptions) -> list[Case]:
    """Every point of the episode, or else one point and its edit."""
    sandbox, length = run.sandbox_as_run(options), len(episode.steps)
    edit = read_edit(Path(options.edit)) if options.edit else None
    at = options.at
    if at is None and edit:
        at = edit.result.step if edit.result else 0
    if run.kind.has_set_questions and at != 0:
        raise InputError("Set questions do not depend on each other, so they can be branched only --at 0.")
    if at is not None and at >= length:
        raise InputError(f"The episode has {length} steps, so a branch can keep from 0 to {length - 1}, and not {at}.")
    cases = [branch_case(run, episode, kept) for kept in (range(length + 1) if at is None else [at])]
    await require_same_world(run, cases[-1], sandbox)
    return [*cases, await edited_case(run, cases[0], edit, sandbox)] if edit else cases
