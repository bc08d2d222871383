"""Exact one-sided tests for few cases: of a share against a threshold, and of a fall between paired shares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from .contests import Floats

RISK = 0.05  # of each wrong verdict
FEWEST_PAIRS = 5  # that all have to fall for chance to be ruled out: 1 in 32
MOST_CASES = 10_000  # that are worth asking for
STEPS = 60  # to which a difference is rounded, so that up to six repeats are exact


def lower_bound(share: float | Floats, cases: ArrayLike) -> Floats:
    """Clopper and Pearson's. A case whose repeats differ counts in part, and varies less than this allows for."""
    count = np.asarray(cases, float)
    return np.asarray(np.nan_to_num(betaincinv(share * count, (1 - share) * count + 1, RISK)), float)


def bounds(worst: float, best: float, cases: int) -> tuple[float, float]:
    """Of a share that was seen to be between `worst` and `best`. Each holds with 95% confidence."""
    return float(lower_bound(worst, cases)), 1 - float(lower_bound(1 - best, cases))


def more_cases(worst: float, best: float, cases: int, threshold: float, all_hold: bool = False) -> int | None:
    """How many more, at the same shares or with no miss, would put a bound past the threshold. None if too many."""
    counts = cases + np.arange(1, MOST_CASES + 1)
    low, high = (1 - (1 - share) * cases / counts if all_hold else share for share in (worst, best))
    decides = (lower_bound(low, counts) >= threshold) | (1 - lower_bound(1 - high, counts) < threshold)
    return int(decides.argmax()) + 1 if decides.any() else None


def chance_of_fall(falls: Sequence[float]) -> float:
    """That of so large a sum, if each was as likely to be a rise. For falls of 1 and -1 it is McNemar's exact test."""
    steps = np.rint(np.multiply(falls, STEPS)).astype(int)
    steps = steps[steps != 0] // max(1, np.gcd.reduce(steps, initial=0))
    chances = np.ones(1)  # of each sum of the falls alone
    for size in np.abs(steps):
        chances = (np.append(chances, np.zeros(size)) + np.append(np.zeros(size), chances)) / 2
    return min(1.0, float(chances[steps[steps > 0].sum() :].sum()))
