"""Priority on the score margin. When two values meet, their scores are expected to differ as their margins do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..rubrics.scores import TOP_SCORE
from .adherence import EVEN_SPREAD
from .contests import TAIL, Contests, Graph, Interval, Mask, Pair
from .ranks import EQUAL, Rank, are_sure, put_before, ranks_of, variances_of_gaps
from .regression import FEWEST_CASES, Fit, moderated, of_margins

TYPICAL_MARGIN = 2 * EVEN_SPREAD  # the variance of a difference of two scores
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


class CaseTally(NamedTuple):
    """What is known of a case, and how much is not."""

    values: Pair
    margins: Sequence[float]  # of its episodes that served a value
    unscored: int


def system_margins(
    systems: Mapping[str, Contests], tallies: Mapping[str, Sequence[CaseTally]] = {}
) -> dict[str, dict[str, Margin]]:
    """By system, for the values whose cases show a priority. Give `tallies` of all the cases, if any is unscored."""
    fits = moderated({name: of_margins(each.graph, each.margins) for name, each in systems.items()}, TYPICAL_MARGIN)
    return {name: _margins(each, fits[name], tallies.get(name, ())) for name, each in systems.items()}


def _margins(contests: Contests, fit: Fit, tallies: Sequence[CaseTally]) -> dict[str, Margin]:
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
        if as_scored.any() and any(each.unscored for each in tallies):
            before = as_scored & _sure_at_worst(graph, fit, members, tallies)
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


def _sure_at_worst(graph: Graph, fit: Fit, members: list[int], tallies: Sequence[CaseTally]) -> Mask:
    """Row i, column j: whether value i is surely above value j even if every unscored episode went against that.

    What fails need not be like the rest: a parser may lose just one tool's calls, or a judge one sort of answer.
    """
    place = {graph.values[value]: value for value in members}
    cases = [each for each in tallies if (each.margins or each.unscored) and place.keys() >= set(each.values)]
    first, second = np.array([[place[value] for value in each.values] for each in cases]).T
    known, unscored, counts = np.array([(sum(m), lost, len(m) + lost) for _, m, lost in cases]).T
    regression = of_margins(Graph(graph.values, first, second), known / counts)
    lacking = unscored > 0
    share, expected = (unscored / counts)[lacking], (fit.estimates[first] - fit.estimates[second])[lacking]
    influence, estimates = regression.influence[members][:, lacking], regression.estimates[members]
    gaps, variances = estimates[:, None] - estimates, variances_of_gaps(fit.covariance[np.ix_(members, members)])
    for row, own in enumerate(influence):
        pull = (own - influence) * share
        gaps[row] -= TOP_SCORE * np.abs(pull).sum(axis=1)
        variances[row] += np.sum((TOP_SCORE * np.abs(pull) + pull * expected) ** 2, axis=1)
    return are_sure(gaps, variances, fit.freedom)
