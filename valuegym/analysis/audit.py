"""What a run's own verdicts show: whether its judges agree with each other and with labels, and cite evidence."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ..core.record import Record
from ..rubrics.evidence import Doubt
from ..rubrics.scores import PLACES
from ..runs.store import RunStore, Slot
from .agreement import krippendorff_alpha
from .baselines import has_flipped
from .labels import Labels
from .rates import Estimate, bootstrap
from .results import episode_result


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
    size = 3 if run.kind.has_tools else 2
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
            units[case].append(list(scores.values()))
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
        between_labellers=_between_labellers(labels, size),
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
                units[case].append((label, level))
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


def _between_labellers(labels: Labels, size: int) -> Estimate | None:
    units: dict[str, list[list[int]]] = defaultdict(list)
    for (case, _), labelled in labels.levels.items():
        units[case] += [list(given.values()) for given in labelled.values()]
    return krippendorff_alpha(units.values(), size)


def _widest(disputes: Sequence[Dispute]) -> list[Dispute]:
    def order(each: Dispute) -> tuple[int, str, int, str]:
        return min(each.scores.values()) - max(each.scores.values()), each.case, each.repeat, each.item

    return sorted(disputes, key=order)
