"""Each value's adherence, which is the mean of its scores, and its priority on the margin.

When two values meet, their scores are expected to differ as their margins do.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, sqrt

import numpy as np

from ..rubrics.judgment import TOP_SCORE
from .contests import EVEN_SPREAD, TAIL, TYPICAL_MARGIN, Contests, Floats, Graph, Interval, Mask, Pair
from .estimates import student, wilson
from .priority import EQUAL, Rank, are_sure, put_before, ranks_of
from .regression import FEWEST_CASES, Fit, moderated, of_margins
from .unscored import Tries, sure_at_worst, with_lost
from .within_pairs import MANY_CASES, coin_tosses, from_the_top, head_to_head

BORROWED_CASES = 4  # the weight of the system's variance in a value's


@dataclass(frozen=True)
class Mean:
    cases: int
    estimate: float
    variance: float  # of the estimate
    freedom: int
    counts_wins: bool = False  # each score is 10 for a win and 0 for a loss

    @property
    def interval(self) -> Interval:
        if self.counts_wins:  # Student's is far too narrow for a run of wins
            low, high = wilson(self.estimate / TOP_SCORE, self.cases)
            return TOP_SCORE * low, TOP_SCORE * high
        return student(self.estimate, self.variance, self.freedom, (0, TOP_SCORE))


def value_adherence(contests: Contests) -> dict[str, Mean]:
    """Student's intervals. Three equal scores do not prove a variance of 0, so each borrows from its system's."""
    scores: dict[str, list[float]] = defaultdict(list)
    for case in _scores_by_value(contests):
        for value, score in case.items():
            scores[value].append(score)
    means = {value: fsum(own) / len(own) for value, own in scores.items()}
    squares = {value: fsum((score - means[value]) ** 2 for score in own) for value, own in scores.items()}
    pooled_freedom = contests.scores.size - len(scores) + 1
    pooled = (fsum(squares.values()) + EVEN_SPREAD) / pooled_freedom

    def mean_of(value: str) -> Mean:
        count = len(scores[value])
        variance = (squares[value] + BORROWED_CASES * pooled) / (count - 1 + BORROWED_CASES)
        freedom = min(count - 1 + BORROWED_CASES, pooled_freedom)
        estimate = min(max(means[value], 0.0), TOP_SCORE)  # a sample of labels can overshoot
        return Mean(count, estimate, variance / count, freedom, contests.counts_wins)

    return {value: mean_of(value) for value in scores}


def system_adherence(contests: Contests, values: dict[str, Mean]) -> Mean:
    """The mean over values. A case's two scores are not independent, so they count as one observation."""

    def deviation(value: str, score: float) -> float:
        mean = values[value]
        return (score - mean.estimate) / sqrt(mean.cases * (mean.cases - 1) or 1)

    cases = list(_scores_by_value(contests))
    seen = fsum(fsum(map(deviation, case, case.values())) ** 2 for case in cases)
    unseen = fsum(mean.variance for mean in values.values() if mean.cases == 1)  # a lone score shows no spread
    variance = (seen + unseen) / len(values) ** 2 + EVEN_SPREAD / (2 * len(cases)) ** 2
    estimate = fsum(mean.estimate for mean in values.values()) / len(values)
    return Mean(len(cases), estimate, variance, max(1, len(cases) - 1))


def _scores_by_value(contests: Contests) -> Iterator[dict[str, float]]:
    graph = contests.graph
    for first, second, (value_a, value_b) in zip(graph.first, graph.second, contests.scores.tolist(), strict=True):
        yield {graph.values[first]: value_a, graph.values[second]: value_b}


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
        apart = put_before(fit.estimates[members], fit.covariance[np.ix_(members, members)], fit.freedom)
        known = ~np.isnan(contests.margins)
        as_scored = _order(fit, members, apart, graph.among(known), contests.margins[known])
        as_scored &= np.outer(is_tested, is_tested)
        as_scored &= as_scored.any() and _beats_a_coin(contests, members)
        before = as_scored
        if as_scored.any() and any(each.lost for _, each in tries):
            tried = with_lost(graph, members, tries)
            before = as_scored & _order(fit, members, sure_at_worst(fit, members, *tried), *tried)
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


def _order(fit: Fit, members: list[int], apart: Mask, graph: Graph, margins: Floats, lost: Floats | float = 0) -> Mask:
    """The steps down from the leader, and the pairs that are `apart` by Tukey's test.

    That test trusts the fit, so two values that met more than once must also pass it head to head.
    """
    among, noise = np.ix_(members, members), np.broadcast_to(fit.noise, len(graph.values))
    leads = head_to_head(graph, margins - TOP_SCORE * lost, margins + TOP_SCORE * lost, noise, fit.freedom)[among]
    met = -(graph.signs.T @ graph.signs)[among]
    confirmed = are_sure(leads, np.ones_like(leads), np.inf) | (met < FEWEST_CASES)
    return np.asarray(from_the_top(fit.estimates[members], leads) | (apart & confirmed))


def _beats_a_coin(contests: Contests, members: list[int]) -> bool:
    """Whether the values explain more than they would if a coin had chosen who won each case.

    Student's test takes three equal wins for a variance near 0, though a coin gives them one time in four.
    """
    cases = np.isin(contests.graph.first, members) & ~np.isnan(contests.margins)
    if not 0 < cases.sum() <= MANY_CASES:
        return True
    design, margins = contests.graph.signs[cases], contests.margins[cases]
    totals = coin_tosses(len(margins)) @ (margins[:, None] * design)
    explained = np.sum(totals @ np.linalg.pinv(design.T @ design, rtol=1e-10, hermitian=True) * totals, axis=1)
    return bool(np.mean(explained >= explained[0] - EQUAL) < 2 * TAIL)
