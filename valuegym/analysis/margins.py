"""Priority on the score margin. When two values meet, their scores are expected to differ as their margins do."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..rubrics.scores import TOP_SCORE
from .adherence import EVEN_SPREAD
from .contests import TAIL, Contests, Graph, Interval
from .ranks import Rank, put_before, ranks_of
from .regression import FEWEST_CASES, Fit, moderated, of_margins

TYPICAL_MARGIN = 2 * EVEN_SPREAD  # the variance of a difference of two scores


@dataclass(frozen=True)
class Margin:
    cases: int
    estimate: float
    interval: Interval
    rank: Rank
    before: list[str]  # the values that it is surely put before


def fit_margins(systems: Mapping[str, Contests]) -> dict[str, Fit]:
    return moderated({name: of_margins(each.graph, each.margins) for name, each in systems.items()}, TYPICAL_MARGIN)


def value_margins(graph: Graph, fit: Fit) -> dict[str, Margin]:
    """Of the values in whose cases the agent ever served either side."""
    reach, widest = fit.reach(TAIL), TOP_SCORE * fit.span
    low, high = np.maximum(fit.estimates - reach, -widest), np.minimum(fit.estimates + reach, widest)
    margins = {}
    for component in graph.components:
        members = [value for value in component if fit.counts[value]]
        if not members:
            continue
        before = put_before(fit.estimates[members], fit.covariance[np.ix_(members, members)], fit.freedom)
        is_tested = fit.counts[members] >= FEWEST_CASES
        before &= np.outer(is_tested, is_tested)
        unmeasured = len(component) - len(members)  # any of which could rank above the rest
        for value, rank, row in zip(members, ranks_of(fit.estimates[members], before), before, strict=True):
            estimate = float(fit.estimates[value])
            margins[graph.values[value]] = Margin(
                cases=int(fit.counts[value]),
                estimate=estimate,
                interval=(min(estimate, float(low[value])), max(estimate, float(high[value]))),
                rank=Rank(rank.rank, (rank.interval[0], rank.interval[1] + unmeasured)),
                before=[graph.values[other] for other, is_after in zip(members, row, strict=True) if is_after],
            )
    return margins
