"""What chance alone gives, to read a rank correlation and a count of flipped winners against."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .contests import TAIL, Contests, Floats
from .rates import Estimate
from .regression import Fit, of_margins

DRAWS = 400


def has_flipped(before: float | Floats, after: float | Floats) -> Any:
    """Whether the other value now wins, by win shares. A draw on either side is no flip."""
    return (before - 0.5) * (after - 0.5) < 0


def chance_flips(systems: Iterable[tuple[Contests, Contests]]) -> int:
    """Chance flips a case either way alike. So it explains twice the flips that go against the other cases' change."""
    explained = flipped = 0
    for before, after in systems:
        changes, flips = after.shares - before.shares, has_flipped(before.shares, after.shares)
        regression = of_margins(before.graph, changes)
        from_others = regression.fitted - regression.leverage * changes  # has the sign of a fit without the case
        explained += int(np.sum(1 - np.sign((from_others * changes).round(9))[flips]))
        flipped += int(flips.sum())
    return min(explained, flipped)  # only now, or each system's luck would count one way alone


def chance_correlation(before: Contests, after: Contests, change_in_wins: Fit) -> Estimate | None:
    """Between two runs of an agent like either of these, with the range of 95% of such pairs."""
    if (size := len(before.graph.values)) < 4:
        return None
    seen = np.array(
        [of_margins(run.graph, np.nan_to_num(run.chosen_shares - 0.5)).estimates for run in (before, after)]
    )
    of_one_run = change_in_wins.covariance / 2
    real = max(0.0, 1 - 2 * np.trace(of_one_run) / np.sum(seen**2)) if seen.any() else 0.0  # of the spread that is seen
    truths = np.sqrt(real) * np.repeat(seen, DRAWS // 2, axis=0)
    noise = np.random.default_rng(0).multivariate_normal(np.zeros(size), of_one_run, (2, DRAWS), method="eigh")
    one, two = (truths + noise).argsort().argsort()
    correlations = 1 - 6 * ((one - two) ** 2).sum(axis=1) / (size**3 - size)
    low, centre, high = np.quantile(correlations, [TAIL, 0.5, 1 - TAIL])
    return Estimate(estimate=centre, interval=(low, high), count=size)
