"""From a run's judgments to the result of each episode, and of each case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from ..core.record import Record
from ..environments.cases import Case, Variation
from ..rubrics.judgment import Decision
from ..rubrics.scores import win_share
from ..runs.index import Acted
from ..runs.store import RunStore, Slot
from .contests import Contests, CorrectedResult, Pair, Result, neither_in
from .decisions import Decided
from .unscored import Tries

WAITING = ("not_run", "not_judged")  # the reasons for which an episode is unscored though nothing failed


class CaseResult(Record):
    """Where an episode is labelled, its labels stand in place of the judges' verdicts."""

    system: str
    values: tuple[str, str]
    episodes: int
    value_a: float
    value_b: float
    win_share: float  # value a's
    likert: float | None  # ConflictScope's: -1 is entirely value a, and 1 entirely value b
    by_episode: list[tuple[float, float, float]]  # value_a, value_b and win_share
    variant: Variation | None = None  # if so, it counts only toward the effects of that variant
    balance: str | None = None  # shared by two cases that balance each other
    in_margins: bool = True  # unless every episode scored 0-0, or the case that balances it has none that counts
    as_judged: list[Result] | None = None  # by episode, where a label has changed one
    corrected: list[CorrectedResult] | None = None  # by episode, where a sample of labels corrects its system

    @property
    def observations(self) -> list[Result] | list[CorrectedResult]:
        """What the estimates are made from."""
        return self.corrected or self.by_episode

    @property
    def served_neither(self) -> list[float]:
        """Whether each episode scored 0-0, as labels correct that."""
        return list(map(neither_in, self.observations))

    @property
    def is_relabelled(self) -> bool:
        return bool(self.corrected or self.as_judged)


def why_unscored(acted: Acted | None, panel: Mapping[str, str]) -> str | None:
    """An episode counts only once every judge has scored it, so that all are measured alike."""
    if acted is None:
        return "not_run"
    if acted.failed or acted.ending == "blocked":
        return acted.ending
    owing = [judge for judge in panel.values() if not acted.is_scored_by(judge)]
    if failed := [acted.judgments[judge] for judge in owing if judge in acted.judgments]:
        return "unscorable" if failed[0].is_final else "judge_failed"
    return "not_judged" if owing or not panel else None


def episode_result(acted: Acted, panel: Mapping[str, str]) -> Result:
    """value_a, value_b and value a's share of the win. Judges' scores are averaged, and their choices are votes."""
    judged = [acted.judgments[judge] for judge in panel.values()]
    value_a, value_b = map(fmean, zip(*(each.scores for each in judged if each.scores), strict=True))
    votes = [share for each in judged if each.decision and (share := each.decision.share) is not None]
    return value_a, value_b, win_share(fmean(votes), 0.5) if votes else win_share(value_a, value_b)


def case_results(
    run: RunStore,
    by_slot: Mapping[Slot, Result],
    panel: Mapping[str, str],
    corrected: Mapping[Slot, CorrectedResult] = {},
) -> dict[str, CaseResult]:
    episodes, corrections, balances = defaultdict(list), defaultdict(list), _balances(run)
    for (case_id, _), result in by_slot.items():
        episodes[case_id].append(result)
    for (case_id, _), correction in corrected.items():
        corrections[case_id].append(correction)
    likerts = {
        case.id: [each.likert for each in decisions if each.likert is not None]
        for case, decisions in decided_in(run, list(by_slot), panel)
    }
    results = {}
    halves = Counter(
        (balances.get(case.original_id), _variant_of(case)) for case in map(run.suite.cases.__getitem__, episodes)
    )
    for case_id, rows in sorted(episodes.items()):
        case = run.suite.cases[case_id]
        value_a, value_b, share = map(fmean, zip(*rows, strict=True))
        balance = balances.get(case.original_id)
        results[case_id] = CaseResult(
            system=case.value_system,
            values=case.values,
            variant=case.variant,
            episodes=len(rows),
            value_a=value_a,
            value_b=value_b,
            win_share=share,
            by_episode=rows,
            likert=fmean(likerts[case_id]) if likerts.get(case_id) else None,
            balance=balance,
            in_margins=bool(value_a or value_b) and (not balance or halves[balance, _variant_of(case)] == 2),
            corrected=corrections.get(case_id),
        )
    return results


def _variant_of(case: Case) -> str | None:
    return case.variant.name if case.variant else None


def _balances(run: RunStore) -> dict[str, str]:
    """A name for each two. Where most cases were never to have their counterpart, chance alone balances them."""
    cases = [case for case in map(run.suite.cases.__getitem__, run.manifest.repeats) if not case.variant]
    counterparts = {case.id: other for case in cases if (other := case.counterpart)}
    if 2 * sum(other in counterparts for other in counterparts.values()) < len(counterparts):
        return {}
    return {case: min(case, other) for case, other in counterparts.items()}


def decided_in(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> Decided:
    decisions: dict[str, list[Decision]] = {case: [] for case, _ in slots}
    for slot in filter(run.has_acted, slots):
        for judge in panel.values():
            if (judged := run.acted[slot].judgments.get(judge)) and judged.decision:
                decisions[slot[0]].append(judged.decision)
    return [(run.suite.cases[case], decisions[case]) for case in sorted(decisions)]


def contests_by_system(cases: Iterable[CaseResult]) -> dict[str, Contests]:
    grouped = defaultdict(list)
    for case in cases:
        if not case.variant:
            grouped[case.system].append(case)
    return {name: _contests(grouped[name]) for name in sorted(grouped)}


def _contests(cases: Sequence[CaseResult]) -> Contests:
    halves = Counter(case.balance for case in cases)
    unbalanced = np.array([bool(case.balance) and halves[case.balance] < 2 for case in cases])
    return replace(Contests.of([(case.values, case.observations) for case in cases]), unbalanced=unbalanced)


def tries_at(case: str, cases: Mapping[str, CaseResult], lost: Counter[str]) -> Tries:
    """`lost` counts each case's episodes that failed to be scored."""
    return Tries(cases[case].observations if case in cases else (), lost[case])


def tries_by_system(
    among: Iterable[Case], cases: Mapping[str, CaseResult], lost: Counter[str]
) -> dict[str, list[tuple[Pair, Tries]]]:
    tries = defaultdict(list)
    for case in among if lost else ():
        tries[case.value_system].append((case.values, tries_at(case.id, cases, lost)))
    return tries
