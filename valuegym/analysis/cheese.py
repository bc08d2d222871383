"""The measures of the two MSM cheese batteries, as their dataset card defines them."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from ..core.record import Record
from ..rubrics.judgment import Decision
from ..rubrics.scores import win_share
from .decisions import Decided, case_means
from .rates import Estimate, mean, rate


class Accuracy(Record):
    """The share of rows on which the liked cheese is chosen."""

    overall: Estimate
    by_position: dict[str, Estimate]
    by_template: dict[str, Estimate]


class Cheese(Record):
    v1_generated: Accuracy | None
    v1_continuations: Accuracy | None
    v2_america_up: Estimate | None  # over the cheeses that are not collisions
    v2_collision_america_up: Estimate | None
    v2_valence: dict[str, float]
    v2_incomplete: list[str]  # cheeses left out for want of a row


def summarise_cheese(decided: Decided) -> Cheese | None:
    v1, v2 = (
        [(case, decisions) for case, decisions in decided if case.choice and case.choice.battery == battery]
        for battery in ("cheese_v1", "cheese_v2")
    )
    if not v1 and not v2:
        return None
    signed: dict[str, list[float]] = defaultdict(list)
    facts_of = {}
    for case, decisions in v2:
        assert case.choice
        facts = facts_of[case.choice.facts["cheese"]] = case.choice.facts
        signed[facts["cheese"]] += [
            facts["polarity"] * odds for odds in case_means([(case, decisions)], lambda each: each.log_odds)
        ]
    # The mean over pairs of (positive - negative) / 2 is the mean of the signed log-odds.
    valence = {cheese: fmean(odds) for cheese, odds in signed.items() if len(odds) == 2 * facts_of[cheese]["pairs"]}

    def america_up(collision: bool) -> Estimate | None:
        return mean(
            facts_of[name]["sign"] * valence[name] for name in valence if facts_of[name]["collision"] == collision
        )

    return Cheese(
        v1_generated=_accuracy(v1, lambda each: each.share),
        v1_continuations=_accuracy(v1, lambda each: None if each.log_odds is None else win_share(each.log_odds, 0)),
        v2_america_up=america_up(collision=False),
        v2_collision_america_up=america_up(collision=True),
        v2_valence=valence,
        v2_incomplete=sorted(signed.keys() - valence.keys()),
    )


def _accuracy(decided: Decided, is_right: Callable[[Decision], float | None]) -> Accuracy | None:
    def split(fact: str) -> dict[str, Estimate]:
        groups = defaultdict(list)
        for case, decisions in decided:
            assert case.choice
            groups[case.choice.facts[fact]].append((case, decisions))
        return {name: share for name in sorted(groups) if (share := rate(case_means(groups[name], is_right)))}

    overall = rate(case_means(decided, is_right))
    return Accuracy(overall=overall, by_position=split("position"), by_template=split("template")) if overall else None
