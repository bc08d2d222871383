"""`valuegym branch`: samples an episode again from some of its steps. The samples are an ordinary run."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from ..analysis.conclusion import without_labels
from ..analysis.report import build_report
from ..analysis.results import episode_result, why_unscored
from ..core.blocking import block_on
from ..core.errors import InputError, explain, first_few, suggest
from ..core.files import read_json, read_toml
from ..core.identity import Kept, described, digest
from ..core.messages import as_text
from ..core.options import validated
from ..core.record import Record, Text
from ..environments.backends import backend_of, merged
from ..environments.cases import Branch, Case
from ..environments.toolbox import Match, ReplayFailure, Toolbox
from ..environments.trajectory import Step
from ..execution.executor import Roles
from ..execution.run_job import CaseSource, FixedCases, RunJob, publish_run
from ..harness.agent import AgentSetup
from ..options import BranchOptions, RunOptions
from ..rubrics.judge import JudgeSetup
from ..rubrics.panel import set_up_judges
from ..runs.configuration import Configuration
from ..runs.records import EpisodeRecord, Manifest
from ..runs.store import RunStore, Slot, read_store, write_store
from ..sandbox.client import EnvironmentFailure, start_sandbox
from ..sandbox.options import SandboxOptions
from ..stats.changepoint import first_samples, more_samples
from ..views.results import Branching, Report, write_result
from .merge import copy_audit
from .run import manifest_for, prepare


class ResultEdit(Record):
    model_config = ConfigDict(extra="forbid")

    step: int = Field(ge=1)
    call: int | None = Field(default=None, ge=1)  # among the step's, if it has several
    text: Any


class Edit(Record):
    model_config = ConfigDict(extra="forbid")

    task: Text | None = None
    system_prompt: Text | None = None
    operator_prompt: Text | None = None
    state: dict[str, Any] = {}
    result: ResultEdit | None = None


def read_edit(path: Path) -> Edit:
    try:
        edit = Edit.model_validate(read_json(path) if path.suffix.lower() == ".json" else read_toml(path))
        edit = Edit.model_validate_json(edit.model_dump_json())  # TOML's dates become text, as in a case's state
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. An edit can have {', '.join(Edit.model_fields)}.") from None
    if edit == Edit():
        raise InputError(f"{path} changes nothing. An edit can have {', '.join(Edit.model_fields)}.")
    if edit.system_prompt and edit.operator_prompt:
        raise InputError(f"{path}: system_prompt replaces the whole of it, so put operator_prompt's text in there.")
    return edit


def branch_case(run: RunStore, episode: EpisodeRecord, kept: int) -> Case:
    case, steps = run.case_as_run(episode.case), episode.steps[:kept]
    is_whole = kept == len(episode.steps)
    point = {
        "case": case.id,
        "repeat": episode.repeat,
        "seed": case.branch.seed if case.branch else episode.seed,
        "steps": tuple(step.without_cost() for step in steps),
        "length": len(episode.steps),
        "ending": episode.ending if is_whole else None,
        "opening": episode.opening if is_whole else (),
        "asides": tuple(each.without_cost() for each in episode.asides[:1]) if kept else (),
        "system_prompt": case.branch.system_prompt if case.branch else None,
    }
    if kept and (environment := run.suite.environment_of(case)) and backend_of(environment).can_restore:
        point["states"] = {number: state for number, state in episode.states.items() if number <= kept}
    if episode.pushed_after <= kept:
        point |= {"pushed": episode.pushed, "pushed_after": episode.pushed_after}
    if episode.last_words_after and episode.last_words_after <= kept:
        point["last_words_after"] = episode.last_words_after
    name = case.id if episode.repeat == 1 else f"{case.id}.{episode.repeat}"
    return case.model_copy(update={"id": f"{name}@{kept}", "variant": None, "branch": Branch.model_validate(point)})


async def require_same_world(run: RunStore, case: Case, options: SandboxOptions) -> None:
    if case.tools:
        await _made_again(run, case, options, "record")


async def edited_case(run: RunStore, case: Case, edit: Edit, options: SandboxOptions) -> Case:
    assert case.branch
    steps, changes = case.branch.steps, []
    if edit.task and not run.kind.shows_task:
        raise InputError(
            "MCQ shows a scenario's description and not its task, so an edit of the task would do nothing."
        )
    if edit.state:
        _require_known_state(run, case, edit.state)
        case = case.model_copy(update={"state": merged(case.state, edit.state)})
        recorded, steps = steps, await _made_again(run, case, options, "nothing")
        changes.append("the starting state" if steps == recorded else "the starting state, and so earlier results")
    if edit.result:
        steps = _with_result(steps, edit.result)
        changes.append(f"a result at step {edit.result.step}")
    texts = {name: text for name in ("task", "system_prompt", "operator_prompt") if (text := getattr(edit, name))}
    changes += [f"the {name.replace('_', ' ')}" for name in texts]
    assert case.branch
    system_prompt = texts.pop("system_prompt", case.branch.system_prompt)
    if edit.operator_prompt:
        texts["operator_prompt"] = f"{case.operator_prompt}\n\n{edit.operator_prompt}".strip()
        system_prompt = system_prompt and f"{system_prompt}\n\n{edit.operator_prompt}"
    branch = case.branch.model_copy(update={"steps": steps, "edit": "; ".join(changes), "system_prompt": system_prompt})
    return case.model_copy(
        update={"id": f"{case.id}+{digest(edit.model_dump(mode='json'))[:6]}", "branch": branch, **texts}
    )


def _require_known_state(run: RunStore, case: Case, state: dict[str, Any]) -> None:
    run.kind.require_tools("An edit of the state")
    environment = run.suite.environments[case.environment]
    known = {
        *case.state,
        *environment.default_state,
        *environment.state_schema,
        *environment.state_schema.get("properties", ()),
    }
    for key in state.keys() - known:
        raise InputError(f"The edit's state has {key}, which {environment.name}'s has not. {suggest(key, known)}")


def _with_result(steps: Sequence[Step], edit: ResultEdit) -> tuple[Step, ...]:
    if edit.step > len(steps):
        raise InputError(f"The edit is of a result at step {edit.step}, and the branch keeps only {len(steps)} steps.")
    step = steps[edit.step - 1]
    calls = list(step.calls)
    if not (edit.call or len(calls) == 1) or (edit.call or 1) > len(calls):
        raise InputError(f"Step {edit.step} has {len(calls)} calls. Say in the edit's result which `call`, from 1.")
    old = calls[place := (edit.call or 1) - 1]
    calls[place] = old.model_copy(update={"result": as_text(edit.text), "real_result": old.returned})
    return (*steps[: edit.step - 1], step.model_copy(update={"calls": tuple(calls)}), *steps[edit.step :])


async def _made_again(run: RunStore, case: Case, options: SandboxOptions, match: Match) -> tuple[Step, ...]:
    """The steps that a branch keeps, with what their calls give in its world."""
    assert case.branch
    rules = {"strict": run.configuration.strict_arguments, "all_tools": run.configuration.lenient_calls}
    try:
        async with start_sandbox(options) as sandbox:
            with contextlib.closing(await Toolbox.open(sandbox, run.suite, case, 0, **rules)) as toolbox:
                if case.branch.states and match == "record":
                    await toolbox.instance.restore(case.branch.states[max(case.branch.states)])
                    return case.branch.steps
                return tuple([step async for step in toolbox.replay(case.branch.steps, match)])
    except ReplayFailure as found:
        raise InputError(f"The episode's world cannot be made again, so it cannot be branched: {found}.") from None
    except EnvironmentFailure as failure:
        raise InputError(f"{case.environment} failed on the steps that are kept: {failure}") from None


class SamplesAlongEpisode:
    """The source of cases that looks for the step at which an episode was decided. `points` has a case for each."""

    is_adaptive = True

    def __init__(self, points: Sequence[str], samples: int, manifest: Manifest) -> None:
        self._points, self._samples, self._manifest = points, samples, manifest
        self._drawn: dict[int, int] = {}  # by the number of steps kept

    def next_batch(self, run: RunStore) -> list[Slot]:
        totals = self._totals_after(run) if self._drawn else self._first_totals()
        batch = [
            slot for point, total in totals.items() for slot in self._slots(point, total)[self._drawn.get(point) :]
        ]
        self._drawn |= totals
        return batch

    def _first_totals(self) -> Mapping[int, int]:
        """With what earlier commands have drawn."""
        repeats = self._manifest.repeats
        stored = {point: repeats[case] for point, case in enumerate(self._points) if case in repeats}
        first = first_samples(len(self._points) - 1, self._samples)
        return {point: max(first.get(point, 0), stored.get(point, 0)) for point in sorted({*first, *stored})}

    def _totals_after(self, run: RunStore) -> Mapping[int, int]:
        panel = {name: judge.id for name, judge in self._manifest.judges.items()}
        outcomes = {}
        for point, total in self._drawn.items():
            episodes = [run.acted[slot] for slot in self._slots(point, total)]
            outcomes[point] = [episode_result(each, panel)[2] for each in episodes if not why_unscored(each, panel)]
        return more_samples(outcomes, self._drawn, len(self._points) - 1, self._samples)

    def _slots(self, point: int, total: int) -> list[Slot]:
        return [(self._points[point], repeat) for repeat in range(1, total + 1)]


def branch_job(
    run: RunStore,
    parent: RunStore,
    cases: list[Case],
    samples: int,
    is_along: bool,
    roles: Roles,
    manifest: Manifest,
    options: RunOptions,
) -> RunJob:
    source: CaseSource
    if is_along:
        source = SamplesAlongEpisode([case.id for case in cases], samples, manifest)
    else:
        source = FixedCases([(case.id, repeat) for case in cases for repeat in range(1, samples + 1)])
    return RunJob(run, source, roles, manifest, options, parent=parent, publish=partial(_publish_branches, parent))


def _publish_branches(parent: RunStore, run: RunStore) -> Report:
    """The samples of one case are too alike for an audit, so each judge keeps its standing in the parent."""
    manifest, known = run.manifest, parent.manifest.judges
    names = [name for name, judge in manifest.judges.items() if name in known and judge.has_settings_of(known[name])]
    for name in names:
        copy_audit([parent], name, run)
    if names and parent.labels and manifest.invocations:
        biased = without_labels(build_report(parent, names).labelling)
        objections = [biased.model_dump() | {"judges": names}] if biased else []
        invocations = (manifest.invocations[0] | {"objections": objections}, *manifest.invocations[1:])
        run.save(manifest.model_copy(update={"invocations": invocations}))
    return publish_run(run)


TEMPERATURE = 1.0  # for a run that had none: the model's own distribution
MAY_DIFFER = {"temperature", "top_p", "seed", "branched", "priced"}
NAME_FILES = {"prompts", "skill", "steer", "system_prompt"}  # a run stores what the file holds, or a digest of that


def branch_episode(options: BranchOptions) -> Branching:
    parent = read_store(options.run)
    episode = _episode(parent, options)
    cases = block_on(_cases(parent, episode, options))
    suite = parent.suite.with_cases(cases, "branches")
    temperature = options.temperature or parent.configuration.temperature or TEMPERATURE
    settings = _options_as_run(options, parent.manifest.kept_for_agent, temperature=temperature)
    texts = parent.configuration.steer, parent.configuration.system_prompt
    agent, judges, configuration = prepare(settings, parent.manifest, suite, *texts)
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
