"""The unit of evidence for every estimate: one case, with its repeats averaged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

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
    linked = DisjointSet(value for contest in contests for value in contest.values)
    for contest in contests:
        linked.merge(*contest.values)
    groups = sorted(linked.subsets(), key=lambda values: (-len(values), min(values)))
    return [[contest for contest in contests if contest.values[0] in values] for values in groups]
