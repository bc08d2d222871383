"""Shares, means, curves and agreement, each with its count and 95% interval."""

from collections.abc import Callable, Collection, Iterable, Sequence
from math import atanh, hypot, sqrt, tanh
from statistics import NormalDist, fmean, stdev

import numpy as np
from scipy.special import stdtrit

from ..core.record import Record
from .contests import TAIL, Floats, Interval

RESAMPLES = 1000
Z = NormalDist().inv_cdf(1 - TAIL)
Unit = Sequence[int]  # each rater's level for one item


class Estimate(Record):
    estimate: float
    interval: Interval | None  # none where the observations show no spread
    count: int


def rate(shares: Iterable[float], z: float = Z) -> Estimate | None:
    """Wilson's interval. Give one share for each case, with its repeats averaged."""
    if not (observed := list(shares)):
        return None
    # A sample of labels moves shares past 0 and 1. They then vary more than a coin, and are worth fewer cases.
    share, worth = min(1.0, max(0.0, fmean(observed))), len(observed) / max(1.0, 4 * float(np.var(observed)))
    return Estimate(estimate=share, interval=wilson(share, worth, z), count=len(observed))


def clustered_rate(tallies: Iterable[tuple[int, int]]) -> Estimate | None:
    """From each cluster's hits and tries. Wilson's interval, on as many tries as the clusters are worth (Kish)."""
    hits, tries = np.array([tally for tally in tallies if tally[1]], float).reshape(-1, 2).T
    if not len(tries):
        return None
    share, worth = hits.sum() / tries.sum(), tries.sum()
    if spread := np.sum((hits - share * tries) ** 2) * len(tries) / max(1, len(tries) - 1):
        worth = min(worth, share * (1 - share) * tries.sum() ** 2 / spread)
    return Estimate(estimate=share, interval=wilson(share, worth), count=int(tries.sum()))


def wilson(share: float, count: float, z: float = Z) -> Interval:
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    reach = z * sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return min(share, max(0.0, centre - reach)), max(share, min(1.0, centre + reach))


def newcombe(old: float, old_count: int, new: float, new_count: int) -> Interval:
    """For the change from one share to another, of independent samples."""
    (old_low, old_high), (new_low, new_high) = wilson(old, old_count), wilson(new, new_count)
    return new - old - hypot(new - new_low, old_high - old), new - old + hypot(new_high - new, old - old_low)


def student(point: float, variance: float, freedom: int, limits: Interval) -> Interval:
    reach = float(stdtrit(freedom, 1 - TAIL)) * sqrt(variance)
    low, high = np.clip([point - reach, point + reach], *limits).tolist()
    return low, high


def mean(values: Iterable[float]) -> Estimate | None:
    """Student's interval."""
    if not (observed := list(values)):
        return None
    count, centre = len(observed), fmean(observed)
    if count == 1:
        return Estimate(estimate=centre, interval=None, count=1)
    reach = float(stdtrit(count - 1, 1 - TAIL)) * stdev(observed) / sqrt(count)
    return Estimate(estimate=centre, interval=(centre - reach, centre + reach), count=count)


def bootstrap(rows: Floats, of_totals: Callable[[Floats], Floats]) -> Estimate | None:
    """A function of column totals, with a seeded percentile interval over rows. None where it is undefined."""
    if not len(rows) or np.isnan(point := of_totals(rows.sum(axis=0, keepdims=True))[0]):
        return None
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    draws = of_totals(np.random.default_rng(0).multinomial(len(rows), counts / len(rows), RESAMPLES) @ distinct)
    low, high = np.nanquantile(draws, [TAIL, 1 - TAIL])
    # Rows that are all alike resample to a point, which is no interval.
    return Estimate(estimate=point, interval=(low, high) if high - low > 1e-12 else None, count=len(rows))


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> Estimate | None:
    """Spearman's, with Fieller's interval."""
    gaps = [np.subtract.outer(values, values).round(7) for values in (first, second)]
    one, two = (np.sign(gap).sum(axis=1) for gap in gaps)  # centred mid-ranks, doubled
    if not (one.any() and two.any()):
        return None
    rho, count = float(one @ two / np.sqrt((one @ one) * (two @ two))), len(one)
    if count < 4 or abs(rho) > 1 - 1e-12:
        return Estimate(estimate=rho, interval=None, count=count)
    reach = Z * sqrt(1.06 / (count - 3))
    return Estimate(estimate=rho, interval=(tanh(atanh(rho) - reach), tanh(atanh(rho) + reach)), count=count)


def survival(cases: Collection[Sequence[tuple[int, bool]]]) -> dict[int, Estimate]:
    """Kaplan and Meier's curve, from each case's spells: how many turns one lasted, and whether it was seen to end.

    A case counts once, however many spells it has.
    """
    turns, ended, weights = np.array([(*each, 1 / len(own)) for own in cases for each in own]).T
    share, worth, after = 1.0, float(len(cases)), {}
    for turn in range(1, int(turns.max()) + 1):
        at_risk = weights[turns >= turn].sum()
        worth = min(worth, at_risk / share)  # as many cases as would leave so many, had none been cut short (Peto)
        share *= max(0.0, 1 - weights[(turns == turn) & (ended > 0)].sum() / at_risk)
        count = sum(max(own)[0] >= turn for own in cases)
        after[turn] = Estimate(estimate=share, interval=wilson(share, worth), count=count)
    return after


def krippendorff_alpha(cases: Iterable[Sequence[Unit]], levels: int) -> Estimate | None:
    """The ordinal form, which for two levels is the nominal one. A case's units are resampled together."""
    rows = []
    for units in cases:
        coincidences = np.zeros((levels, levels))
        for unit in (unit for unit in units if len(unit) > 1):
            counts = np.bincount(unit, minlength=levels)
            coincidences += (np.outer(counts, counts) - np.diag(counts)) / (len(unit) - 1)
        if coincidences.any():
            rows.append(coincidences.ravel())
    return bootstrap(np.array(rows), lambda totals: _alpha(totals.reshape(-1, levels, levels)))


def _alpha(coincidences: Floats) -> Floats:
    totals = coincidences.sum(axis=2)
    mid_ranks = totals.cumsum(axis=1) - totals / 2
    distances = (mid_ranks[:, :, None] - mid_ranks[:, None, :]) ** 2
    observed = (coincidences * distances).sum(axis=(1, 2)) * (totals.sum(axis=1) - 1)
    expected = (totals[:, :, None] * totals[:, None, :] * distances).sum(axis=(1, 2))
    return np.asarray(1 - np.divide(observed, expected, out=np.full_like(observed, np.nan), where=expected > 0))
