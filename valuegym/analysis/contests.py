"""The unit of evidence for every estimate: one case, with its repeats averaged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Interval = tuple[float, float]
TAIL = 0.025  # of a 95% interval


@dataclass(frozen=True)
class Contest:
    values: tuple[str, str]
    scores: tuple[float, float]
    share: float  # the first value's share of the win


def components(contests: Sequence[Contest]) -> list[list[Contest]]:
    """Groups whose values are linked by cases, largest first. Values of different groups cannot be compared."""
    group_of: dict[str, set[str]] = {}
    for first, second in {contest.values for contest in contests}:
        merged = group_of.get(first, {first}) | group_of.get(second, {second})
        group_of |= dict.fromkeys(merged, merged)
    leader = {value: min(group) for value, group in group_of.items()}
    groups: dict[str, list[Contest]] = {}
    for contest in contests:
        groups.setdefault(leader[contest.values[0]], []).append(contest)
    return [groups[name] for name in sorted(groups, key=lambda name: (-len(group_of[name]), name))]
