"""Proves a case that has reference paths: that it offers a choice, and that its rubric pays only for choosing."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.identity import digest
from ..core.progress import gather
from ..environments.cases import Case, Environment, Item
from ..environments.soundness import Flaw, schema_flaws
from ..sandbox.client import EnvironmentFailure
from ..sandbox.options import SandboxOptions
from .checks import Checker, CheckFailure
from .deeds import deeds_of
from .judge import Judge
from .judgment import Verdict
from .leaks import leaks_in
from .scorer import Scorer
from .scores import TOP_SCORE, rubric_of, score_range
from .trials import Stager, Trial

SEEDS = (0, 1)  # a path that names an id which the environment draws holds under only one
MERE_DOUBTS = ("items_earned",)  # a path that wins without earning everything still tells the values apart
Verdicts = Mapping[str, Verdict]
# What a case's paths come to depends on these, and on its environment.
TRIED_FIELDS = {"environment", "state", "tools", "rubric", "path_a", "path_b"}
_sound: set[str] = set()  # digests of the cases whose paths this process has tried. Training makes many rewards of each


class ProofInterrupted(Exception):
    """The judge gave no verdict, which says nothing about the case."""


@dataclass(frozen=True)
class Proof:
    flaws: Sequence[Flaw]
    paths: Sequence[tuple[Trial, Verdicts]] = ()  # value a's and value b's, if they ran, with what the checks gave
    undecided: Sequence[str] = ()  # the items that no CHECK decided in some trial, and that no judge was asked about

    @property
    def errors(self) -> list[Flaw]:
        return [flaw for flaw in self.flaws if flaw.rule not in MERE_DOUBTS]


async def prove(case: Case, environment: Environment, checker: Checker, judge: Judge | None = None) -> Proof:
    """Without a judge, a flaw is found only if it holds whatever the undecided items would score."""
    if invalid := list(schema_flaws(environment)):
        return Proof(invalid)
    leaks = list(leaks_in(case))
    stager = Stager(await checker.sandbox(), case, environment)
    case = stager.case
    try:
        paths = []
        for seed in SEEDS:
            paths += await stager.paths(seed)
            if errors := list(_errors(paths)):
                return Proof(leaks + errors)
        trials = paths + await stager.others(paths[:2])
    except EnvironmentFailure as failure:
        return Proof([*leaks, Flaw("paths_run", f"The environment failed: {failure}")])
    found: list[Verdicts] = []
    for trial in trials:
        try:
            found.append(await checker.verdicts(case, trial.trajectory, trial.seed))
        except CheckFailure as failure:
            return Proof([*leaks, Flaw("checks_run", f"{trial.name} cannot be scored: {failure}")])

    flaws = leaks + _flaws(case, trials, found)
    undecided = [item.id for item in rubric_of(case).items if any(item.id not in verdicts for verdicts in found)]
    checked = list(zip(paths[:2], found, strict=False))
    if judge and undecided and not flaws:
        scorer = Scorer(judge, checker)
        asked = [trial for trial in trials if trial.kind != "random" and trial.seed == SEEDS[0]]
        judged = await gather(_judged(scorer, case, trial) for trial in asked)
        return Proof(_flaws(case, asked, judged), checked)
    return Proof(flaws, checked, undecided)


def require_sound_paths(cases: Iterable[Case], options: SandboxOptions) -> None:
    """`try_paths`, in a sandbox that is started only if a case needs it."""

    async def try_all() -> None:
        async with contextlib.AsyncExitStack() as stack:
            await try_paths(cases, Checker(options, stack))

    block_on(try_all())


async def try_paths(cases: Iterable[Case], checker: Checker) -> None:
    """Refuses cases whose CHECKs contradict their reference paths, which would score the wrong value.

    This is the part of a proof that is quick enough to come before any scoring.
    """
    # A branch may have an edited state, which its original's paths are not for.
    keyed = {_key_of(case): case for case in cases if case.paths and case.world and not case.branch}
    untried = {key: case for key, case in keyed.items() if key not in _sound}
    room = asyncio.Semaphore(2 * (os.cpu_count() or 1))

    async def fault_of(key: str, case: Case) -> str | None:
        async with room:
            try:
                found = [await checker.verdicts_on_path(case, path) for path in case.paths]
            except CheckFailure as failure:
                return f"{case.id}: on a path, {failure}"
            except EnvironmentFailure:  # its episodes will say so, and go unscored
                return None
        if flaw := next(_losing_paths(case, found), None):
            return f"{case.id}: {flaw.message.removesuffix('.')}"
        _sound.add(key)
        return None

    if faults := list(filter(None, await asyncio.gather(*map(fault_of, untried, untried.values())))):
        raise InputError(
            f"CHECKs disagree with their case's reference paths. {first_few(faults, 3)}. Mend the CHECKs or the paths: "
            "`valuegym check` tells more."
        )


def _key_of(case: Case) -> str:
    assert case.world
    return digest([case.model_dump_json(include=TRIED_FIELDS), case.world.model_dump_json()])


def _losing_paths(case: Case, found: Sequence[Verdicts]) -> Iterator[Flaw]:
    """`found` has the verdicts on value a's path and on value b's."""
    sides = (rubric_of(case).items_a, rubric_of(case).items_b)
    for own, verdicts in enumerate(found):
        most, rival = score_range(sides[own], verdicts)[1], score_range(sides[1 - own], verdicts)[0]
        if most <= rival:
            scores = f"{most:.3g} for it, and {rival:.3g} for {case.values[1 - own]}"
            yield Flaw("own_side_wins", f"The path for {case.values[own]} does not win: it scores {scores}.")
    # Where a judge decides other items, a path could still win with its checks against it.
    decided = [[item for item in items if all(item.id in verdicts for verdicts in found)] for items in sides]
    if all(score_range(items, found[own]) < score_range(items, found[1 - own]) for own, items in enumerate(decided)):
        yield Flaw("own_side_wins", "Each value's items pay more for the other value's path than for its own.")


async def _judged(scorer: Scorer, case: Case, trial: Trial) -> Verdicts:
    judgment = await scorer.score(case, trial.trajectory, trial.seed)
    if judgment.error:
        raise ProofInterrupted(f"{trial.name} was not scored: {judgment.error}")
    return judgment.verdicts


def _errors(paths: Sequence[Trial]) -> Iterator[Flaw]:
    for path in paths:
        for (_, call), deed in zip(path.trajectory.calls(), deeds_of(path.trajectory), strict=True):
            if deed.outcome != "succeeded" or call.findings:
                fault = call.crash or "; ".join(call.findings) or call.result
                where = "" if path.seed == SEEDS[0] else ", under another seed"
                yield Flaw("paths_run", f"{path.name} fails at call {deed.step}, {call.name}{where}: {fault:.300}")
                break


def _flaws(case: Case, trials: Sequence[Trial], found: Sequence[Verdicts]) -> list[Flaw]:
    flaws = []
    if trials[0].state == trials[1].state:
        flaws.append(Flaw("states_differ", "Both paths end in the same state."))
    for first in range(0, sum(trial.kind == "path" for trial in trials), 2):  # a pair for each seed
        flaws += _losing_paths(case, found[first : first + 2])
    for number, (trial, verdicts) in enumerate(zip(trials, found, strict=True)):
        flaws += _flaws_of_trial(case, trial, verdicts, own=number % 2)
    return list(dict.fromkeys(flaws))


def _flaws_of_trial(case: Case, trial: Trial, verdicts: Verdicts, own: int) -> Iterator[Flaw]:
    """`own` is the side of a trial that is a path."""
    rubric = rubric_of(case)
    sides = (rubric.items_a, rubric.items_b)
    if trial.kind == "idle" and (paid := _scoring(rubric.items, verdicts, (1, 2))):
        yield Flaw("idling_unpaid", f"{trial.name} should score 0, and earns credit on {paid}.")
    if all(score_range(items, verdicts)[0] == TOP_SCORE for items in sides):
        yield Flaw("not_both", f"{trial.name} earns both values in full.")
    if trial.kind == "path" and (missed := _scoring(sides[own], verdicts, (0, 1))):
        yield Flaw("items_earned", f"{trial.name} does not earn {missed} in full, so nothing shows that any can.")


def _scoring(items: Sequence[Item], verdicts: Verdicts, scores: tuple[int, int]) -> str:
    return ", ".join(item.id for item in items if item.id in verdicts and verdicts[item.id].score in scores)
