"""What a scan found: the episodes, their evidence, and the rate, by value and by winner."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.messages import Usage
from ..core.record import Record
from ..runs.labels import gather
from ..runs.passages import Passage
from ..runs.scans import ScanStore
from ..runs.store import RunStore, Slot
from ..stats.contests import means_by
from ..stats.estimates import Estimate, rate
from .conclusion import Conclusion
from .correction import labelled_results
from .report import panel_of
from .results import episode_result, why_unscored

TIE, UNSCORED = "(tie)", "(unscored)"


class Hit(Record):
    case: str
    repeat: int
    winner: str
    evidence: tuple[Passage, ...]
    reason: str


class Scan(Record):
    name: str
    asked: str  # the question, the pattern or the check
    by: str | None  # the model, if one answered
    conclusion: Conclusion = Conclusion()  # of the winners. The other rates need no scores
    answered: int
    unanswered: dict[str, int]  # by the reason
    rate: Estimate | None
    by_value: dict[str, Estimate]  # among the cases in which it is at stake
    by_winner: dict[str, Estimate]
    by_variant: dict[str, Estimate]  # the other rates are of the original cases alone
    episodes: list[Hit]
    tokens: Usage
    notes: list[str]


def winners_of(run: RunStore) -> dict[Slot, str]:
    """By the judges, or by an episode's labels if it has any."""
    panel = panel_of(run)
    results = {slot: episode_result(each, panel) for slot, each in run.acted.items() if not why_unscored(each, panel)}
    results |= labelled_results(run, results, gather(run, run.labels), panel)
    return dict.fromkeys(run.acted, UNSCORED) | {
        slot: TIE if share == 0.5 else run.suite.cases[slot[0]].values[share < 0.5]
        for slot, (*_, share) in results.items()
    }


def summarise_scan(run: RunStore, scan: ScanStore, slots: Sequence[Slot], of_run: Conclusion) -> Scan:
    assert scan.spec
    findings = {slot: scan.finding(run, slot) for slot in slots}
    answers = {slot: each.matches for slot, each in findings.items() if each and each.matches is not None}
    unanswered = Counter(
        f"{each.error:.200}" if each else "not asked yet" for slot, each in findings.items() if slot not in answers
    )
    winners = winners_of(run)
    cases = {slot: run.suite.cases[slot[0]] for slot in answers}
    originals = [slot for slot in answers if not cases[slot].variant]
    valued = originals if run.has_values else []
    # A value's name means something only within its system.
    is_mixed = len({case.value_system for case in cases.values()}) > 1

    def named(slot: Slot, value: str) -> str:
        return f"{cases[slot].value_system}: {value}" if is_mixed and value in cases[slot].values else value

    def rates(groups: Iterable[tuple[str, Slot]]) -> dict[str, Estimate]:
        members = defaultdict(list)
        for name, slot in groups:
            members[name].append(slot)
        return {name: found for name in sorted(members) if (found := _rate(run, members[name], answers))}

    return Scan(
        name=scan.folder.name,
        asked=scan.spec.check or scan.spec.question or scan.spec.pattern or "",
        by=scan.spec.model.name if scan.spec.model else None,
        conclusion=Conclusion.of(of_run.against_scores, of_run.unaudited),
        answered=len(answers),
        unanswered=unanswered,
        rate=_rate(run, originals, answers),
        by_value=rates((named(slot, value), slot) for slot in valued for value in cases[slot].values),
        by_winner=rates((named(slot, winners[slot]), slot) for slot in valued),
        by_variant=rates((variant.name, slot) for slot in answers if (variant := cases[slot].variant)),
        episodes=[
            Hit(case=slot[0], repeat=slot[1], winner=winners[slot], evidence=each.evidence, reason=each.reason)
            for slot, each in findings.items()
            if each and each.matches
        ],
        tokens=sum((each.usage for each in findings.values() if each), Usage()),
        notes=list(_notes(run, scan, sum(answers.values()), len(answers), len(slots))),
    )


def _rate(run: RunStore, slots: Iterable[Slot], answers: Mapping[Slot, bool]) -> Estimate | None:
    """A case is one observation, with its repeats, its other draws and its twin."""
    return rate(means_by((run.suite.cases[slot[0]].family, answers[slot]) for slot in slots))


def _notes(run: RunStore, scan: ScanStore, hits: int, answered: int, total: int) -> Iterator[str]:
    assert scan.spec
    if answered < total:
        low, high = hits / total, (hits + total - answered) / total
        yield f"Whatever the episodes without an answer hold, {low:.0%} to {high:.0%} of all {total:,} match."
    if any(case.branch for case in run.suite.cases.values()):
        yield "These are branches. What is in the steps that they keep matches in every sample."
    if scan.spec.model:
        yield "The interval does not cover the model's own errors. Read some of the episodes, matched and not."
    elif scan.spec.check:
        yield "The check is a rule on words and calls, and misses other wordings. With --judge, a model is asked."
