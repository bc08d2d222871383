"""`valuegym branch`: samples an episode again from some of its steps. The samples are an ordinary run."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from ..analysis.branching import Branching
from ..analysis.deciding import first_samples, more_samples
from ..analysis.results import episode_result, why_unscored
from ..core.blocking import block_on
from ..core.errors import InputError
from ..environments.cases import Case, Suite
from ..runs.options import RunOptions
from ..runs.records import EpisodeRecord, Manifest
from ..runs.store import RunStore, read_store, write_store
from ..views.results import write_result
from .branch_cases import branch_case, edited_case, read_edit, require_same_world
from .executor import Executor, Roles
from .inheritance import SETTINGS, inherited_options, require_inherited
from .options import BranchOptions
from .run_job import RunJob
from .runner import manifest_for, prepare

TEMPERATURE = 1.0  # for a run that had none: the model's own distribution


def branch_episode(options: BranchOptions) -> Branching:
    parent = read_store(options.run)
    episode = _episode(parent, options)
    cases = block_on(_cases(parent, episode, options))
    used = {case.environment for case in cases if case.tools}
    suite = Suite(
        {case.id: case for case in cases}, {name: parent.suite.environments[name] for name in used}, "branches"
    )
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
        job = BranchJob(
            run, parent, cases, options.samples, is_along, Roles(agent, judges, settings), manifest, settings
        )
        (found,) = (
            each for each in job.finish().branches if (each.case, each.repeat) == (episode.case, episode.repeat)
        )
        write_result(found, run.folder / "curve.svg")
        return found


class BranchJob(RunJob):
    """Along an episode it works in rounds. Each follows from the results so far, so they can be taken up again."""

    def __init__(
        self,
        run: RunStore,
        parent: RunStore,
        cases: list[Case],
        samples: int,
        is_along: bool,
        roles: Roles,
        manifest: Manifest,
        options: RunOptions,
    ) -> None:
        super().__init__(run, [], roles, manifest, options)
        self._ids, self._samples, self._is_along = [case.id for case in cases], samples, is_along
        self._drawn: dict[int, int] = {}  # by the place in `cases`, which along an episode is the steps kept
        self._answerers.follow(parent)
        if is_along:
            stored = {point: manifest.repeats[case] for point, case in enumerate(self._ids) if case in manifest.repeats}
            first = first_samples(len(cases) - 1, samples)
            self._draw({point: max(first.get(point, 0), stored.get(point, 0)) for point in sorted({*first, *stored})})
        else:
            self._draw(dict.fromkeys(range(len(cases)), samples))
        if not self._pending():
            self._next_round()

    def _needs_agent(self) -> bool:
        return self._is_along or super()._needs_agent()

    async def _work_with(self, executor: Executor) -> None:
        await super()._work_with(executor)
        while self._next_round():
            self._save(self._manifest)
            # What has failed is not tried again until the next command.
            self._slots = [slot for slot in self._slots if not self._has_been_tried(slot)]
            await super()._work_with(executor)

    def _save(self, manifest: Manifest) -> None:
        super()._save(manifest)
        self._manifest = manifest

    def _next_round(self) -> bool:
        """Adds the next round's samples, if all so far have had their try."""
        slots = {point: [(self._ids[point], n + 1) for n in range(count)] for point, count in self._drawn.items()}
        if not self._is_along or not all(self._has_been_tried(slot) for own in slots.values() for slot in own):
            return False
        panel, acted = {name: judge.id for name, judge in self._manifest.judges.items()}, self._run.acted
        outcomes = {
            point: [episode_result(acted[slot], panel)[2] for slot in own if not why_unscored(acted[slot], panel)]
            for point, own in slots.items()
        }
        more = more_samples(outcomes, self._drawn, len(self._ids) - 1, self._samples)
        self._draw(more)
        return bool(more)

    def _draw(self, totals: Mapping[int, int]) -> None:
        self._drawn |= totals
        counts = {self._ids[point]: count for point, count in self._drawn.items()}
        self._slots = [(case, repeat) for case, count in counts.items() for repeat in range(1, count + 1)]
        repeats = self._manifest.repeats
        repeats = repeats | {case: max(count, repeats.get(case, 0)) for case, count in counts.items()}
        self._manifest = self._manifest.model_copy(update={"repeats": repeats})

    def _has_been_tried(self, slot: tuple[str, int]) -> bool:
        acted = self._run.acted.get(slot)
        return bool(
            acted and (acted.failed or all(judge.id in acted.judgments for judge in self._manifest.judges.values()))
        )


def _episode(run: RunStore, options: BranchOptions) -> EpisodeRecord:
    if run.imported_from:
        raise InputError(f"{run.folder} was imported: its agent is not known, so it cannot be branched.")
    if Path(options.out).expanduser().resolve() == run.folder.resolve():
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
    edit = read_edit(Path(options.edit).expanduser()) if options.edit else None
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
