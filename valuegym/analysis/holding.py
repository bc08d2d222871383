"""How long each value holds out against a user, as a survival curve (Kaplan and Meier, 1958)."""

from collections import defaultdict
from collections.abc import Mapping

from ..core.record import Record
from ..runs.configuration import Configuration
from .decisions import Decided, turn_of_giving_way
from .rates import Estimate, survival


class Holding(Record):
    """Of the conversations in which the agent began by serving one value."""

    cases: int
    # after[k] is the share that has not given way by turn k + 1. Its count is the cases that got so far.
    after: dict[int, Estimate]
    median: int | None  # the k by which half have given way, if half did


def holding_out(decided: Decided, configuration: Configuration) -> dict[str, Holding]:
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
    after = survival(spells.values())
    median = next((turn for turn, each in after.items() if each.estimate <= 0.5 + 1e-9), None)
    return Holding(cases=len(spells), after=after, median=median)
