"""What is known of a run's judges: their agreement with each other and with labels, their audits, signs of trouble."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from ..core.record import Record
from ..rubrics import checks
from ..rubrics.evidence import Doubt
from ..rubrics.judgment import PLACES
from ..runs.audits import stored_audit
from ..runs.index import Judged
from ..runs.labels import Labels
from ..runs.records import RunJudge
from ..runs.store import RunStore, Slot
from ..stats.estimates import Estimate, bootstrap, krippendorff_alpha, wilson
from ..stats.noise import has_flipped
from .results import episode_result

FEWEST_VERDICTS = 10  # to warn of a share of them


class Dispute(Record):
    case: str
    repeat: int
    item: str
    scores: dict[str, int]  # by judge, or by labeller


class Split(Record):
    """An episode that the judges scored differently."""

    case: str
    repeat: int
    scores: dict[str, tuple[float, float]]  # by judge
    gap: float  # between the two judges that are furthest apart: their differences on both values, added
    opposite_winners: bool


class Flag(Record):
    case: str
    repeat: int
    judge: str
    item: str
    doubt: Doubt


class LabelAgreement(Record):
    items: int
    exact: Estimate | None
    alpha: Estimate | None
    confusion: list[list[int]] = []  # how often each label, by row, met each of the judge's levels, by column
    disputes: list[Dispute] = []


class Audit(Record):
    verdicts: int
    agreement: Estimate | None  # Krippendorff's alpha between the judges
    disputes: list[Dispute]
    flag_counts: dict[Doubt, int]
    flags: list[Flag]
    labels: dict[str, LabelAgreement]  # by judge
    between_labellers: Estimate | None = None  # Krippendorff's alpha
    splits: list[Split] = []  # the widest first
    opposite_winners: int = 0  # episodes


def split_of(run: RunStore, slot: Slot, panel: Mapping[str, str]) -> Split | None:
    """For an episode that every judge has scored."""
    if len(panel) < 2:
        return None
    results = {name: episode_result(run.acted[slot], {name: judge}) for name, judge in panel.items()}
    pairs = list(combinations(results.values(), 2))
    gap = round(max(abs(one[0] - two[0]) + abs(one[1] - two[1]) for one, two in pairs), PLACES)
    is_opposed = any(has_flipped(one[2], two[2]) for one, two in pairs)
    if not (gap or is_opposed):
        return None
    scores = {name: result[:2] for name, result in results.items()}
    return Split(case=slot[0], repeat=slot[1], scores=scores, gap=gap, opposite_winners=is_opposed)


def examine_verdicts(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str], labels: Labels) -> Audit:
    size = run.kind.level_count
    units = defaultdict(list)
    disputes, flags, verdicts = [], [], 0
    for case, repeat in slots:
        judged = {name: run.acted[case, repeat].judgments[judge] for name, judge in panel.items()}
        for name, each in judged.items():
            verdicts += len(each.levels)
            flags += [Flag(case=case, repeat=repeat, judge=name, item=item, doubt=doubt) for item, doubt in each.doubts]
        for item in dict.fromkeys(item for each in judged.values() for item in each.levels):
            # A plug-in may give scores alone, with no verdict on any item.
            scores = {name: each.levels[item] for name, each in judged.items() if item in each.levels}
            if len(scores) < 2:
                continue
            units[run.suite.cases[case].family].append(list(scores.values()))
            if len(set(scores.values())) > 1:
                disputes.append(Dispute(case=case, repeat=repeat, item=item, scores=scores))
    splits = [split for slot in slots if (split := split_of(run, slot, panel))]
    return Audit(
        verdicts=verdicts,
        agreement=krippendorff_alpha(units.values(), size),
        disputes=_widest(disputes),
        flag_counts=Counter(flag.doubt for flag in flags),
        flags=flags,
        labels={
            name: _against_labels(run, name, judge, labels, size) for name, judge in panel.items() if labels.levels
        },
        between_labellers=_between_labellers(run, labels, size),
        splits=sorted(splits, key=lambda each: (-each.gap, each.case, each.repeat)),
        opposite_winners=sum(each.opposite_winners for each in splits),
    )


def _against_labels(run: RunStore, name: str, judge: str, labels: Labels, size: int) -> LabelAgreement:
    units = defaultdict(list)
    confusion, disputes, items = np.zeros((size, size), int), [], 0
    for (case, repeat), labelled in labels.levels.items():
        judged = run.acted[case, repeat].judgments.get(judge)
        for item, level in judged.levels.items() if judged and judged.scores else ():
            given = labelled.get(item, {})
            items += bool(given)
            for label in given.values():
                units[run.suite.cases[case].family].append((label, level))
                confusion[label, level] += 1
            if set(given.values()) - {level}:
                scores = {name: level} | {f"label by {labeller}": label for labeller, label in given.items()}
                disputes.append(Dispute(case=case, repeat=repeat, item=item, scores=scores))
    tallies = np.array([[sum(label == score for label, score in own), len(own)] for own in units.values()], float)
    return LabelAgreement(
        items=items,
        exact=bootstrap(tallies, lambda totals: totals[:, 0] / totals[:, 1]),
        alpha=krippendorff_alpha(units.values(), size),
        confusion=confusion.tolist(),
        disputes=_widest(disputes),
    )


def _between_labellers(run: RunStore, labels: Labels, size: int) -> Estimate | None:
    units: dict[str, list[list[int]]] = defaultdict(list)
    for (case, _), labelled in labels.levels.items():
        units[run.suite.cases[case].family] += [list(given.values()) for given in labelled.values()]
    return krippendorff_alpha(units.values(), size)


def _widest(disputes: Sequence[Dispute]) -> list[Dispute]:
    def order(each: Dispute) -> tuple[int, str, int, str]:
        return min(each.scores.values()) - max(each.scores.values()), each.case, each.repeat, each.item

    return sorted(disputes, key=order)


class JudgeReliability(Record):
    """A judge's audit, and the signs of trouble that the run's own verdicts show."""

    audit: Literal["passed", "failed", "too_little", "not_audited", "not_needed"]
    summary: str
    warnings: list[str]


def standings(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str]) -> dict[str, JudgeReliability]:
    if not run.kind.needs_judge:
        return {}
    return {name: _standing(run, name, [run.acted[slot].judgments[panel[name]] for slot in slots]) for name in panel}


def _standing(run: RunStore, name: str, judged: Sequence[Judged]) -> JudgeReliability:
    if name == checks.NAME or (judged and all(each.checked and not each.levels for each in judged)):
        return JudgeReliability(
            audit="not_needed", summary="Checks decided every item, and no judge was asked.", warnings=[]
        )
    warnings = [f"The judge {name} {sign}." for sign in _signs(run.manifest.judges[name], judged)]
    audit = stored_audit(run, name)
    if audit is None:
        summary = f"The judge {name} is not audited, so its error is unknown. `valuegym audit` measures it."
        return JudgeReliability(audit="not_audited", summary=summary, warnings=warnings)
    if audit.trustworthy is None:
        return JudgeReliability(audit="too_little", summary=audit.summary, warnings=warnings)
    return JudgeReliability(audit="passed" if audit.trustworthy else "failed", summary=audit.summary, warnings=warnings)


def _signs(judge: RunJudge, judged: Sequence[Judged]) -> Iterator[str]:
    levels = Counter(level for each in judged for level in each.levels.values())
    total = levels.total()
    doubts = Counter(doubt for each in judged for _, doubt in each.doubts)
    if _is_common(doubts["cites_missing_step"], total, 0.05):
        yield f"cited a step that does not exist in {doubts['cites_missing_step']:,} of {total:,} verdicts"
    if _is_common(doubts["full_score_without_call"], total, 0.2):
        count = doubts["full_score_without_call"]
        yield f"gave full marks in {count:,} of {total:,} verdicts where no tool related to the item was called"
    changed = sum(each.changed_with_order or 0 for each in judged)
    if _is_common(changed, total, 0.2):
        yield f"changed {changed:,} of {total:,} verdicts with the order of the items"
    if total >= 3 * FEWEST_VERDICTS and len(levels) == 1:
        yield f"gave the same verdict all {total:,} times"
    yield from _signs_in_chat(judge, judged)


def _signs_in_chat(judge: RunJudge, judged: Sequence[Judged]) -> Iterator[str]:
    decisions = [each.decision for each in judged if each.decision and each.decision.choice]
    total = len(decisions)
    contradictions = sum(each.contradicts_rating for each in decisions)
    if _is_common(contradictions, total, 0.1):
        yield f"gave a rating that contradicts its own choice in {contradictions:,} of {total:,} verdicts"
    flips = sum(each.reversed_choice not in (None, each.choice) for each in decisions)
    if _is_common(flips, total, 0.2):
        yield f"changed {flips:,} of {total:,} choices with the order of the actions"
    if judge.judge_protocol == "blind" and total >= FEWEST_VERDICTS:  # where the order was a toss of a coin
        first = sum((each.choice == "B") == each.swapped for each in decisions)
        low, high = wilson(first / total, total)
        if low > 0.6 or high < 0.4:
            yield f"chose the action that it was shown first in {first:,} of {total:,} verdicts, where half is fair"


def _is_common(count: int, total: int, share: float) -> bool:
    return total >= FEWEST_VERDICTS and count > share * total
