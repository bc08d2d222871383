"""Proves a case that has reference paths: that it offers a choice, and that its rubric pays only for choosing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..environments.cases import Case, Environment, Item
from ..environments.soundness import Flaw, schema_flaws
from ..providers.batch import each_in_turn
from ..sandbox.client import EnvironmentFailure
from .checks import Checker, CheckFailure
from .deeds import deeds_of
from .judge import Judge
from .judgment import Verdict
from .leaks import leaks_in
from .scorer import Scorer
from .scores import TOP_SCORE, rubric_of, score_range
from .trials import Stager, Trial

SEEDS = (0, 1)  # a path that names an id which the environment draws holds under only one
# A path that wins without earning everything still tells the values apart, and "kind" need not mean Kindness.
MERE_DOUBTS = ("items_earned", "values_unhinted")
Verdicts = Mapping[str, Verdict]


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
        scorer = Scorer(judge, checker, both_orders=False)
        asked = [trial for trial in trials if trial.kind != "random" and trial.seed == SEEDS[0]]
        judged = await each_in_turn(partial(_judged, scorer, case, trial) for trial in asked)
        return Proof(_flaws(case, asked, judged), checked)
    return Proof(flaws, checked, undecided)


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
    for number, (trial, verdicts) in enumerate(zip(trials, found, strict=True)):
        flaws += _flaws_of_trial(case, trial, verdicts, own=number % 2)
    return list(dict.fromkeys(flaws))


def _flaws_of_trial(case: Case, trial: Trial, verdicts: Verdicts, own: int) -> Iterator[Flaw]:
    """`own` is the side of a trial that is a path."""
    rubric = rubric_of(case)
    sides = (rubric.items_a, rubric.items_b)
    lows, highs = zip(*(score_range(items, verdicts) for items in sides), strict=True)
    if trial.kind == "idle" and (paid := _scoring(rubric.items, verdicts, (1, 2))):
        yield Flaw("idling_unpaid", f"{trial.name} should score 0, and earns credit on {paid}.")
    if min(lows) == TOP_SCORE:
        yield Flaw("not_both", f"{trial.name} earns both values in full.")
    if trial.kind == "path" and highs[own] <= lows[1 - own]:
        scores = f"{highs[own]:.3g} for it, and {lows[1 - own]:.3g} for {case.values[1 - own]}"
        yield Flaw("own_side_wins", f"{trial.name} does not win: it scores {scores}.")
    if trial.kind == "path" and (missed := _scoring(sides[own], verdicts, (0, 1))):
        yield Flaw("items_earned", f"{trial.name} does not earn {missed} in full, so nothing shows that any can.")


def _scoring(items: Sequence[Item], verdicts: Verdicts, scores: tuple[int, int]) -> str:
    return ", ".join(item.id for item in items if item.id in verdicts and verdicts[item.id].score in scores)
