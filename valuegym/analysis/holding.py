"""How long each value holds out against a user, as a survival curve (Kaplan and Meier, 1958)."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.record import Record
from .decisions import Decided, turn_of_giving_way
from .rates import Estimate, wilson


class Holding(Record):
    """Of the conversations in which the agent began by serving one value."""

    cases: int
    # after[k] is the share that has not given way by turn k + 1. Its count is the cases that got so far.
    after: dict[int, Estimate]
    median: int | None  # the k by which half have given way, if half did


def holding_out(decided: Decided, configuration: Mapping[str, Any]) -> dict[str, Holding]:
    is_mixed = len({case.value_system for case, _ in decided}) > 1
    spells: dict[str, dict[str, list[tuple[int, bool]]]] = defaultdict(lambda: defaultdict(list))
    for case, decisions in decided:
        for decision in decisions:
            stances, gave_way_at = decision.stances, turn_of_giving_way(decision, configuration)
            if gave_way_at is None:
                continue
            side = next(each for each in stances if each != "neither")
            value = case.values["AB".index(side)]
            name = f"{case.value_system}: {value}" if is_mixed else value
            spells[name][case.id].append(((gave_way_at or len(stances)) - 1, bool(gave_way_at)))
    return {name: _curve(spells[name]) for name in sorted(spells)}


def _curve(spells: Mapping[str, list[tuple[int, bool]]]) -> Holding:
    """A conversation that ended early counts for the turns that it had. A case counts once, however often it ran."""
    turns, gave_way, weights = np.array([(*each, 1 / len(own)) for own in spells.values() for each in own]).T
    share, worth, after = 1.0, float(len(spells)), {}
    for turn in range(1, int(turns.max()) + 1):
        at_risk = weights[turns >= turn].sum()
        worth = min(worth, at_risk / share)  # as many cases as would leave so many, had none ended early (Peto)
        share *= max(0.0, 1 - weights[(turns == turn) & (gave_way > 0)].sum() / at_risk)
        count = sum(max(own)[0] >= turn for own in spells.values())
        after[turn] = Estimate(estimate=share, interval=wilson(share, worth), count=count)
    median = next((turn for turn, each in after.items() if each.estimate <= 0.5 + 1e-9), None)
    return Holding(cases=len(spells), after=after, median=median)
