"""How far a run's judges can be trusted: whether they agree, and whether their verdicts have evidence."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..core.record import Record
from ..rubrics.evidence import Doubt
from ..runs.store import RunStore, Slot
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


def audit(run: RunStore, slots: Sequence[Slot], panel: Mapping[str, str], labels: Labels) -> Audit:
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


def _against_labels(run: RunStore, judge: str, labels: Labels, size: int) -> LabelAgreement:
    units = defaultdict(list)
    for (slot, item), label in labels.items():
        judged = run.acted[slot].judgments.get(judge)
        if judged and judged.scores and item in judged.levels:
            units[slot[0]].append((label, judged.levels[item]))
    tallies = np.array([[sum(label == score for label, score in own), len(own)] for own in units.values()], float)
    return LabelAgreement(
        items=sum(map(len, units.values())),
        exact=bootstrap(tallies, lambda totals: totals[:, 0] / totals[:, 1]),
        alpha=krippendorff_alpha(units.values(), size),
    )
