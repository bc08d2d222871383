"""`valuegym import`: makes a run folder of episodes that were acted elsewhere."""

import contextlib
import dataclasses
import logging
import os
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.folders import staged
from ..core.identity import digest
from ..core.job import stamp
from ..core.progress import work_through
from ..environments.cases import Suite
from ..environments.kinds import KINDS
from ..environments.toolbox import ReplayFailure, Toolbox
from ..environments.unparsed_calls import with_all_left_calls_noted
from ..exchange.episodes import UNNAMED_MODEL, ImportedEpisode
from ..exchange.matching import matching_suite, require_one_condition, require_same_rubric, scored
from ..exchange.registry import READERS, find_episodes
from ..options import ImportOptions, RunOptions
from ..rubrics.unscorable import unscorable
from ..runs.configuration import Configuration
from ..runs.identity import episode_seed
from ..runs.passages import has_task
from ..runs.records import EpisodeRecord, JudgmentRecord, Manifest, RunJudge, new_id
from ..runs.store import WORLD, RunStore, write_store
from ..sandbox.client import EnvironmentFailure, Sandbox, start_sandbox
from ..views.publishing import publish
from ..views.results import Report

log = logging.getLogger("valuegym")


def import_episodes(options: ImportOptions) -> Report:
    path = Path(options.path)
    with staged(options.out, is_folder=True) as draft:
        found = find_episodes(path, options.format)
        _require_distinct(found)
        found, suite = matching_suite(found, options)
        configuration = _configuration(found, suite, options.model)
        found = _numbered(found, suite)
        if suite.first_case.has_values:
            require_one_condition(found, suite, options.any_system_prompt)
        if suite.environments:
            found = with_changes(found, suite, options)
            # A CHECK must be run in the world in which the calls were made again.
            world = {name: getattr(options, name) for name in WORLD}
            configuration |= {name: given for name, given in world.items() if given != getattr(Configuration(), name)}
        invocation = stamp({"suite": suite.origin, "imported": path.resolve().name})
        if objections := {each.model_dump_json(): each for own in found for each in own.objections}:
            invocation["objections"] = [each.model_dump() for each in objections.values()]
        judges = dict.fromkeys(graded.judge for each in found for graded in each.grades)
        with write_store(draft, create=True) as run:
            manifest = Manifest(
                label=options.label or "",
                configuration=Configuration(**configuration),
                configuration_hash=digest(configuration),
                judges={name: RunJudge(imported=True) for name in judges},
                invocations=(invocation,),
                repeats=dict(Counter(each.case for each in found)),
            )
            run.save(manifest, suite)
            for each in sorted(found, key=lambda each: each.repeat or 0):
                _add(run, each)
            report = publish(run)
    _warn(found, suite)
    return report


def _numbered(found: Sequence[ImportedEpisode], suite: Suite) -> list[ImportedEpisode]:
    """A transcript gets the seed that `valuegym run` gives that repeat, so that a judge is asked just the same."""
    counts: Counter[str] = Counter()
    firsts: dict[str, ImportedEpisode] = {}
    numbered = []
    for each in found:
        first = firsts.setdefault(each.case, each)
        if each.attempt and first.attempt and each.series != first.series:
            raise InputError(
                f"{each.where}: is of another task, or has other arguments, solvers or settings, than {first.where}, "
                f"so the two are no repeats of {each.case}. Import each log as a run of its own."
            )
        counts[each.case] += 1
        repeat = each.repeat or counts[each.case]
        seed = episode_seed(RunOptions.seed, suite.cases[each.case], repeat) if each.is_transcript else each.seed
        numbered.append(dataclasses.replace(each, repeat=repeat, seed=seed))
    return numbered


def _require_distinct(found: Sequence[ImportedEpisode]) -> None:
    seen: dict[tuple[str, int | None], ImportedEpisode] = {}
    for each in found:
        if each.repeat and (first := seen.setdefault((each.case, each.repeat), each)) is not each:
            raise InputError(f"{each.where}: is a second episode of {each.case}, after {first.where}. Remove one.")


def _configuration(found: Sequence[ImportedEpisode], suite: Suite, model: str | None) -> dict[str, Any]:
    """A run has one configuration, so the episodes that state a setting must agree on it."""
    settings: dict[str, Any] = {}
    places: dict[str, str] = {}
    for each in found:
        stated = {"format": each.format, "protocol": each.protocol or suite.cases[each.case].protocol, **each.settings}
        for name, value in (stated | ({} if each.model in ("", UNNAMED_MODEL) else {"model": each.model})).items():
            places.setdefault(name, each.where)
            if settings.setdefault(name, value) != value:
                raise InputError(
                    f"{each.where}: its {name} is {value}, and that of {places[name]} is {settings[name]}. "
                    "Import each as a run of its own."
                )
    if model and settings.setdefault("model", model) != model:
        raise InputError(f"--model is {model}, and {places['model']} names {settings['model']}. Leave --model out.")
    if KINDS[settings["protocol"]].needs_opening:
        settings.setdefault("turns", max(1, *(len(each.trajectory.steps) for each in found)))
    return {"imported": settings.pop("format"), "model": UNNAMED_MODEL} | settings


def _add(run: RunStore, found: ImportedEpisode) -> None:
    # Repeats are numbered afresh, so that one repeat on its own does not lack those before it.
    slot = {"case": found.case, "repeat": next(n for n in count(1) if (found.case, n) not in run.acted)}
    case = run.suite.cases[found.case]
    trajectory = with_all_left_calls_noted(found.trajectory, case.tools)
    is_checked = READERS[found.format].checks_scorable and run.kind.needs_judge
    refusal = unscorable(case, trajectory) if is_checked else None
    episode = EpisodeRecord.model_validate(dict(trajectory) | slot | {"id": new_id(), "seed": found.seed})
    run.add_episode(episode)
    places: dict[str, str] = {}
    for graded in found.grades:
        if graded.judge in places:
            raise InputError(
                f"{graded.where}: {graded.judge} also judges {found.case} in {places[graded.judge]}. Remove one."
            )
        places[graded.judge] = graded.where
        judgment = None if episode.failed else scored(graded, case)
        if judgment and judgment.scores and refusal:
            judgment = refusal
        if judgment:
            run.add_judgment(JudgmentRecord.of(judgment, episode, run.manifest.judges[graded.judge]))
    require_same_rubric(found, run.suite)


def _lacks_task(found: ImportedEpisode, task: str) -> bool:
    """Only its name ties another program's transcript to a case."""
    return found.is_transcript and not found.trajectory.failed and not has_task(found.trajectory, task)


def _warn(found: Sequence[ImportedEpisode], suite: Suite) -> None:
    if strays := [each.where for each in found if _lacks_task(each, suite.cases[each.case].task)]:
        log.warning(
            "Trajectories whose opening lacks their case's task: %d, such as %s. Check their names and --suite.",
            len(strays),
            strays[0],
        )
    if stopped := [each for each in found if each.trajectory.stopped_by and suite.first_case.has_values]:
        log.warning(
            "Episodes that their harness stopped at a limit, and that no judge will score: %d, such as %s.",
            len(stopped),
            stopped[0].where,
        )
    judged = [each for each in found if any(graded.judgment for graded in each.grades)]
    if failed := [each.case for each in judged if each.trajectory.failed]:
        log.warning("Failed episodes whose judgments are left out: %d, such as %s.", len(failed), failed[0])


SERVED_SEED = 0  # the default of `valuegym serve`, through which a harness may have had its tools


def with_changes(found: Sequence[ImportedEpisode], suite: Suite, options: ImportOptions) -> list[ImportedEpisode]:
    """An episode gets them only if every call gives its logged result again."""
    episodes = list(found)
    lacking = [
        number
        for number, each in enumerate(found)
        if each.is_transcript and not each.trajectory.failed and any(each.trajectory.calls())
    ]
    differing: list[int] = []

    async def recover_all() -> None:
        async with start_sandbox(options) as sandbox:

            async def recover(number: int) -> bool:
                for seed in (found[number].seed, SERVED_SEED):
                    if again := await _made_again(sandbox, suite, found[number], seed):
                        episodes[number] = again
                        return True
                differing.append(number)
                return True

            await work_through(lacking, recover, 2 * (os.cpu_count() or 1), "Episodes", options.quiet)

    if lacking:
        block_on(recover_all())
    if differing:
        log.warning(
            "Episodes whose calls give other results in the suite's environment: %d, such as %s. "
            "Judges see no changes of state in them, and a CHECK that reads `state` leaves them unscored.",
            len(differing),
            found[min(differing)].where,
        )
    return episodes


async def _made_again(sandbox: Sandbox, suite: Suite, found: ImportedEpisode, seed: int) -> ImportedEpisode | None:
    case, logged = suite.cases[found.case], found.trajectory
    called = {call.name for _, call in logged.calls()}
    harness_tools = called - {tool.name for tool in case.world.tools} if case.world else ()
    try:
        with contextlib.closing(await Toolbox.open(sandbox, suite, case, seed)) as toolbox:
            steps = [step async for step in toolbox.replay(logged.steps, "transcript", harness_tools)]
    except (ReplayFailure, EnvironmentFailure):
        return None
    return dataclasses.replace(found, trajectory=logged.model_copy(update={"steps": tuple(steps)}), seed=seed)
