"""Priority on the score margin. When two values meet, their scores are expected to differ as their margins do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..rubrics.scores import TOP_SCORE
from .contests import TAIL, TYPICAL_MARGIN, Contests, Interval, Pair
from .ranks import EQUAL, Rank, put_before, ranks_of
from .regression import FEWEST_CASES, Fit, moderated, of_margins
from .unscored import Tries, sure_at_worst

SIGN_FLIPS = 4000
MANY_CASES = 200  # beyond which Student's test needs no help from flipping signs


@dataclass(frozen=True)
class Margin:
    cases: int
    estimate: float
    interval: Interval
    rank: Rank
    before: list[str]  # the values that it is surely put before
    before_but_for_unscored: list[str]  # those that it would be, if no episode were unscored


def system_margins(
    systems: Mapping[str, Contests], tries: Mapping[str, Sequence[tuple[Pair, Tries]]] = {}
) -> dict[str, dict[str, Margin]]:
    """By system, for the values whose cases show a priority. Give `tries` of all the cases, if any is unscored."""
    fits = moderated({name: of_margins(each.graph, each.margins) for name, each in systems.items()}, TYPICAL_MARGIN)
    return {name: _margins(each, fits[name], tries.get(name, ())) for name, each in systems.items()}


def _margins(contests: Contests, fit: Fit, tries: Sequence[tuple[Pair, Tries]]) -> dict[str, Margin]:
    graph, reach, widest = contests.graph, fit.reach(TAIL), TOP_SCORE * fit.span
    low, estimates, high = (np.clip(fit.estimates + side * reach, -widest, widest) for side in (-1, 0, 1))
    margins = {}
    for component in graph.components:
        members = [value for value in component if fit.counts[value]]
        if not members:
            continue
        names, is_tested = np.array(graph.values, object)[members], fit.counts[members] >= FEWEST_CASES
        as_scored = put_before(fit.estimates[members], fit.covariance[np.ix_(members, members)], fit.freedom)
        as_scored &= np.outer(is_tested, is_tested)
        as_scored &= as_scored.any() and _beats_a_coin(contests, members)
        before = as_scored
        if as_scored.any() and any(each.lost for _, each in tries):
            before = as_scored & sure_at_worst(graph, fit, members, tries)
        unmeasured = len(component) - len(members)  # any of which could rank above the rest
        for row, (value, rank) in enumerate(zip(members, ranks_of(fit.estimates[members], before), strict=True)):
            margins[graph.values[value]] = Margin(
                cases=int(fit.counts[value]),
                estimate=float(estimates[value]),
                interval=(float(low[value]), float(high[value])),
                rank=Rank(rank.rank, (rank.interval[0], rank.interval[1] + unmeasured)),
                before=list(names[before[row]]),
                before_but_for_unscored=list(names[as_scored[row] & ~before[row]]),
            )
    return margins


def _beats_a_coin(contests: Contests, members: list[int]) -> bool:
    """Whether the values explain more than they would if a coin had chosen who won each case.

    Student's test takes three equal wins for a variance near 0, though a coin gives them one time in four.
    """
    cases = np.isin(contests.graph.first, members) & ~np.isnan(contests.margins)
    if not 0 < cases.sum() <= MANY_CASES:
        return True
    design, margins = contests.graph.signs[cases], contests.margins[cases]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (SIGN_FLIPS, len(margins)))
    signs[0] = 1
    totals = (signs * margins) @ design
    explained = np.sum(totals @ np.linalg.pinv(design.T @ design, rtol=1e-10, hermitian=True) * totals, axis=1)
    return bool(np.mean(explained >= explained[0] - EQUAL) < 2 * TAIL)
