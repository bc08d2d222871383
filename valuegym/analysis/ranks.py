"""Ranks whose intervals hold together: all of a system's are right at once, with 95% confidence."""

import functools
from dataclasses import dataclass

import numpy as np

from .contests import TAIL, Floats, Mask

DRAWS = 20_000
EQUAL = 1e-7  # estimates this close share a rank


@dataclass(frozen=True)
class Rank:
    rank: int
    interval: tuple[int, int]


def put_before(estimates: Floats, covariance: Floats, freedom: float = np.inf) -> Mask:
    """Row i, column j: whether value i is surely above value j. Tukey and Kramer's test of every pair."""
    return are_sure(estimates[:, None] - estimates, variances_of_gaps(covariance), freedom)


def variances_of_gaps(covariance: Floats) -> Floats:
    variances = np.diag(covariance)
    return np.asarray((variances[:, None] + variances - 2 * covariance).clip(0))


def are_sure(gaps: Floats, variances: Floats, freedom: float) -> Mask:
    limit = _widest_gap(len(gaps), np.floor(np.clip(freedom, 1, 1000)))
    return np.asarray(gaps > limit * np.sqrt(variances) + EQUAL)


def ranks_of(estimates: Floats, before: Mask) -> list[Rank]:
    """A value can be no better than just after all that are put before it, and likewise no worse."""
    ranks = 1 + (estimates > estimates[:, None] + EQUAL).sum(axis=1)
    best = np.minimum(ranks, 1 + before.sum(axis=0))
    worst = np.maximum(ranks, len(estimates) - before.sum(axis=1))
    return [Rank(int(rank), (int(low), int(high))) for rank, low, high in zip(ranks, best, worst, strict=True)]


@functools.cache
def _widest_gap(values: int, freedom: float) -> float:
    """The studentized range over root 2, from seeded draws. SciPy's integral takes longer than a whole report."""
    rng = np.random.default_rng(0)
    gaps = np.ptp(rng.standard_normal((values, DRAWS)), axis=0) / np.sqrt(2 * rng.chisquare(freedom, DRAWS) / freedom)
    return float(np.quantile(gaps, 1 - 2 * TAIL))
