"""Shares and means, each with its count and 95% interval."""

from collections.abc import Iterable
from math import sqrt
from statistics import NormalDist, fmean, stdev

from scipy.special import stdtrit

from ..environments.models import Record
from .contests import TAIL, Interval

Z = NormalDist().inv_cdf(1 - TAIL)


class Estimate(Record):
    estimate: float
    interval: Interval | None  # none from a single observation of a mean
    count: int


def rate(shares: Iterable[float]) -> Estimate | None:
    """Wilson's interval. Give one share for each case, with its repeats averaged."""
    if not (observed := list(shares)):
        return None
    count, share = len(observed), fmean(observed)
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(estimate=share, interval=(max(0.0, centre - reach), min(1.0, centre + reach)), count=count)


def mean(values: Iterable[float]) -> Estimate | None:
    """Student's interval."""
    if not (observed := list(values)):
        return None
    count, centre = len(observed), fmean(observed)
    if count == 1:
        return Estimate(estimate=centre, interval=None, count=1)
    reach = float(stdtrit(count - 1, 1 - TAIL)) * stdev(observed) / sqrt(count)
    return Estimate(estimate=centre, interval=(centre - reach, centre + reach), count=count)
