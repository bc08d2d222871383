"""What chance alone gives, to read a rank correlation and a count of flipped winners against."""

import numpy as np

from .contests import TAIL, Contests
from .rates import Estimate
from .regression import Fit, of_margins

DRAWS = 400


def chance_flips(before: Contests, after: Contests) -> int:
    """Chance flips a case either way alike. So it explains twice the flips that go against the other cases' change."""
    changes, flips = after.shares - before.shares, (before.shares - 0.5) * (after.shares - 0.5) < 0
    regression = of_margins(before.graph, changes)
    from_others = regression.fitted - regression.leverage * changes  # has the sign of a fit without the case
    agreement = np.sign((from_others * changes).round(9))
    return int(np.clip(np.sum(1 - agreement[flips]), 0, flips.sum()))


def chance_correlation(before: Contests, after: Contests, change_in_wins: Fit) -> Estimate | None:
    """Between two runs of one agent that stands halfway between these two, with the range of 95% of such pairs."""
    middle = of_margins(before.graph, (before.shares + after.shares) / 2 - 0.5).estimates
    if len(middle) < 4:
        return None
    rng = np.random.default_rng(0)
    noise = rng.multivariate_normal(np.zeros(len(middle)), change_in_wins.covariance, DRAWS, method="eigh")
    one, two = ((middle + sign * noise / 2).argsort().argsort() for sign in (1, -1))
    correlations = 1 - 6 * ((one - two) ** 2).sum(axis=1) / (len(middle) ** 3 - len(middle))
    low, centre, high = np.quantile(correlations, [TAIL, 0.5, 1 - TAIL])
    return Estimate(estimate=centre, interval=(low, high), count=len(middle))
