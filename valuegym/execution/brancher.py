"""`valuegym branch`: samples an episode again from some of its steps. The samples are an ordinary run."""

from pathlib import Path
from typing import Any

from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.identity import Kept, described
from ..core.validation import validated
from ..environments.cases import Case
from ..harness.agent_setup import AgentSetup
from ..rubrics.judge import JudgeSetup
from ..rubrics.panel import set_up_judges
from ..runs.configuration import Configuration
from ..runs.options import RunOptions
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore, read_store, write_store
from ..views.results import Branching, write_result
from .branch_cases import branch_case, edited_case, read_edit, require_same_world
from .branch_job import branch_job
from .executor import Roles
from .options import BranchOptions
from .runner import manifest_for, prepare

TEMPERATURE = 1.0  # for a run that had none: the model's own distribution
MAY_DIFFER = {"temperature", "top_p", "seed", "branched"}
NAME_FILES = {"prompts", "skill", "steer"}  # a run stores what the file holds, or a digest of that


def branch_episode(options: BranchOptions) -> Branching:
    parent = read_store(options.run)
    episode = _episode(parent, options)
    cases = block_on(_cases(parent, episode, options))
    suite = parent.suite.with_cases(cases, "branches")
    temperature = options.temperature or parent.configuration.temperature or TEMPERATURE
    settings = _options_as_run(options, parent.manifest.kept_for_agent, temperature=temperature)
    agent, judges, configuration = prepare(settings, parent.manifest, suite, parent.configuration.steer)
    _require_same_agent(parent, configuration)
    judges = judges or _judges_as_run(parent, options, agent)

    with write_store(options.out, create=True) as run:
        manifest = manifest_for(run, settings, agent, judges, configuration.replace(branched=True))
        is_along = options.at is None and not options.edit
        roles = Roles(agent, judges, agent.factory.options)
        report = branch_job(run, parent, cases, options.samples, is_along, roles, manifest, settings).finish()
        found = next(each for each in report.branches if (each.case, each.repeat) == (episode.case, episode.repeat))
        write_result(found, run.folder / "curve.svg")
        return found


def _options_as_run(options: BranchOptions, kept: Kept, **changes: Any) -> RunOptions:
    """What a role of the run was given, with what this command is given: URLs, and whatever is to differ."""
    stored = {name: value for name, value in kept.given.items() if name not in NAME_FILES}
    given = {name: value for name, value in vars(options).items() if value != getattr(BranchOptions, name, None)}
    settings = {"suite": options.run, "no_judge": not options.judge, **stored, **given, **changes}
    return validated(RunOptions, {name: settings[name] for name in settings if name in RunOptions.__dataclass_fields__})


def _require_same_agent(run: RunStore, configuration: Configuration) -> None:
    changes = run.configuration.changes_to(configuration)
    if changes := {name: change for name, change in changes.items() if name not in MAY_DIFFER}:
        raise InputError(
            f"These would not be episodes of the agent in {run.folder}: {first_few(described(changes), 5)}. "
            "Give the --prompts, --skill or --harness that it had."
        )


def _judges_as_run(run: RunStore, options: BranchOptions, agent: AgentSetup) -> dict[str, JudgeSetup]:
    if not run.manifest.judges:
        raise InputError(f"{run.folder} has no judge. Name one with --judge.")
    judges: dict[str, JudgeSetup] = {}
    kept = run.manifest.kept_for_judges
    for name, stored in run.manifest.judges.items():
        own = _options_as_run(options, kept[name], model=agent.spec.name)
        judges |= set_up_judges([name], run.kind, own, agent.factory.suite.first_case, agent.spec, kept)
        if name not in judges or not stored.has_settings_of(judges[name].spec):
            raise InputError(f"The judge {name} cannot be set up as it is in {run.folder}. Name one with --judge.")
    return judges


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
