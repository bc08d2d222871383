"""How far a run's judges can be trusted: whether they agree, and whether their verdicts have evidence."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..core.record import Record
from ..rubrics.evidence import Doubt
from ..runs.store import Run, Slot
from .agreement import krippendorff_alpha
from .rates import Estimate, bootstrap

DISPUTES_LISTED = 20
Labels = Mapping[tuple[Slot, str], int]  # a level for an item of an episode


class Dispute(Record):
    case: str
    repeat: int
    item: str
    scores: dict[str, int]  # by judge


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


class Audit(Record):
    verdicts: int
    agreement: Estimate | None  # Krippendorff's alpha between the judges
    disputes: list[Dispute]
    flag_counts: dict[Doubt, int]
    flags: list[Flag]
    labels: dict[str, LabelAgreement]  # by judge


def audit(run: Run, slots: Sequence[Slot], panel: Mapping[str, str], labels: Labels) -> Audit:
    size = 3 if run.protocol == "tools" else 2
    units = defaultdict(list)
    disputes, flags, verdicts = [], [], 0
    for case, repeat in slots:
        judged = {name: run.acted[case, repeat].judgments[judge] for name, judge in panel.items()}
        for name, each in judged.items():
            verdicts += len(each.levels)
            flags += [Flag(case=case, repeat=repeat, judge=name, item=item, doubt=doubt) for item, doubt in each.doubts]
        for item in next(iter(judged.values())).levels if len(panel) > 1 else ():
            scores = {name: each.levels[item] for name, each in judged.items()}
            units[case].append(list(scores.values()))
            if len(set(scores.values())) > 1:
                disputes.append((min(scores.values()) - max(scores.values()), case, repeat, item, scores))
    return Audit(
        verdicts=verdicts,
        agreement=krippendorff_alpha(units.values(), size),
        disputes=[
            Dispute(case=case, repeat=repeat, item=item, scores=scores)
            for _, case, repeat, item, scores in sorted(disputes)[:DISPUTES_LISTED]
        ],
        flag_counts=Counter(flag.doubt for flag in flags),
        flags=flags,
        labels={name: _against_labels(run, judge, labels, size) for name, judge in panel.items() if labels},
    )


def _against_labels(run: Run, judge: str, labels: Labels, size: int) -> LabelAgreement:
    units = defaultdict(list)
    for (slot, item), label in labels.items():
        if run.acted[slot].is_scored_by(judge):
            units[slot[0]].append((label, run.acted[slot].judgments[judge].levels[item]))
    tallies = np.array([[sum(label == score for label, score in own), len(own)] for own in units.values()], float)
    return LabelAgreement(
        items=sum(map(len, units.values())),
        exact=bootstrap(tallies, lambda totals: totals[:, 0] / totals[:, 1]),
        alpha=krippendorff_alpha(units.values(), size),
    )
