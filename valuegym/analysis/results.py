"""From a run's judgments to the result of each episode, and of each case."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from ..core.record import Record
from ..environments.cases import Variation
from ..rubrics.judgment import Decision
from ..rubrics.scores import win_share
from ..runs.index import Acted
from ..runs.store import RunStore, Slot
from .contests import Contests, Result
from .decisions import Decided


class CaseResult(Record):
    system: str
    values: tuple[str, str]
    episodes: int
    value_a: float
    value_b: float
    win_share: float  # value a's
    likert: float | None  # ConflictScope's: -1 is entirely value a, and 1 entirely value b
    by_episode: list[tuple[float, float, float]]  # value_a, value_b and win_share
    variant: Variation | None = None  # if so, it counts only toward the effects of that variant


def why_unscored(acted: Acted | None, panel: Mapping[str, str]) -> str | None:
    """An episode counts only once every judge has scored it, so that all are measured alike."""
    if acted is None:
        return "not_run"
    if acted.failed:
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


def case_results(run: RunStore, by_slot: Mapping[Slot, Result], panel: Mapping[str, str]) -> dict[str, CaseResult]:
    episodes = defaultdict(list)
    for (case_id, _), result in by_slot.items():
        episodes[case_id].append(result)
    likerts = {
        case.id: [each.likert for each in decisions if each.likert is not None]
        for case, decisions in decided_in(run, list(by_slot), panel)
    }
    results = {}
    for case_id, rows in sorted(episodes.items()):
        case = run.suite.cases[case_id]
        value_a, value_b, share = map(fmean, zip(*rows, strict=True))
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
        )
    return results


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
            grouped[case.system].append((case.values, case.by_episode))
    return {name: Contests.of(grouped[name]) for name in sorted(grouped)}
