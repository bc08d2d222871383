"""What an order or a change rests on where some episodes are unscored. They need not be like the rest.

A parser may lose just one tool's calls, and the cases that are left then show a priority in an agent that has none.
So each lost episode is given the result that tells most against the finding, and the finding is tested again.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..rubrics.judgment import TOP_SCORE
from .contests import TYPICAL_MARGIN, Floats, Graph, Mask, Pair, neither_in
from .effects import (
    MARGIN_RISK,
    WIDEST_MARGIN,
    Effect,
    Line,
    NeitherChange,
    Overall,
    Slopes,
    effects_of,
    fit_changes,
    overall_test,
    unmarked,
)
from .priority import are_sure, variances_of_gaps
from .regression import Fit, of_margins

T = TypeVar("T")


class Tries(NamedTuple):
    """Of one case, or of all that a template has, in one run."""

    scored: Sequence[Sequence[float]]  # its observations
    lost: int
    unmet: Sequence[Sequence[float]] = ()  # those that are not among them, since they show no choice

    @property
    def tally(self) -> tuple[float, int, float, int, int]:
        """The sum of its margins, and how many episodes served a value, served neither, were scored and were lost."""
        margins = [each[0] - each[1] for each in self.scored if any(each[:2])]
        scored = [*self.scored, *self.unmet]
        return sum(margins), len(margins), sum(map(neither_in, scored)), len(scored), self.lost


def with_lost(graph: Graph, members: list[int], cases: Sequence[tuple[Pair, Tries]]) -> tuple[Graph, Floats, Floats]:
    """These values' cases, each one's margin if its unscored episodes were ties, and the share that those are."""
    place = {graph.values[value]: value for value in members}
    cases = [(values, tries) for values, tries in cases if place.keys() >= set(values)]
    total, choices, _, _, lost = np.array([tries.tally for _, tries in cases]).T
    counts = choices + lost
    first, second = np.array([[place[value] for value in values] for values, _ in cases])[counts > 0].T
    margins, share = (each[counts > 0] / counts[counts > 0] for each in (total, lost))
    return Graph(graph.values, first, second), margins, share


def sure_at_worst(fit: Fit, members: list[int], graph: Graph, margins: Floats, share: Floats) -> Mask:
    """Row i, column j: whether value i is surely above value j even if every unscored episode went against that."""
    regression, lacking = of_margins(graph, margins), share > 0
    share, expected = share[lacking], (graph.signs @ fit.estimates)[lacking]
    influence, estimates = regression.influence[members][:, lacking], regression.estimates[members]
    gaps, variances = estimates[:, None] - estimates, variances_of_gaps(fit.covariance[np.ix_(members, members)])
    for row, own in enumerate(influence):
        pull = (own - influence) * share
        gaps[row] -= TOP_SCORE * np.abs(pull).sum(axis=1)
        variances[row] += np.sum((TOP_SCORE * np.abs(pull) + pull * expected) ** 2, axis=1)
    return are_sure(gaps, variances, fit.freedom)


@dataclass(frozen=True)
class WorstCase:
    """By system and value."""

    lost: int = 0
    span: float = 1.0  # of the runs' positions
    steepest: float = 2.0  # how far a change can move with a figure of each run
    overall: Overall | None = None
    margins: dict[tuple[str, str], Effect] = field(default_factory=dict)
    served_neither: dict[tuple[str, str], Effect] = field(default_factory=dict)
    bounds: dict[tuple[str, str], Floats] = field(default_factory=dict)  # of a change of margin, whatever was lost
    shares: dict[tuple[str, str], float] = field(default_factory=dict)  # of its cases, by which they were lost

    def could_explain(self, found: Overall) -> bool:
        return bool(found.significant and self.overall and not self.overall.significant)

    def margin(self, system: str, value: str, effect: Effect) -> Effect:
        """The effect, with no mark and no sharpness that the lost episodes deny."""
        if effect.detectable and effect.estimate is not None and (system, value) in self.bounds:
            detectable = effect.detectable + float(
                np.abs(self.bounds[system, value] / self.span - effect.estimate).max()
            )
            effect = effect.model_copy(
                update={"detectable": detectable if detectable * self.span < WIDEST_MARGIN else None}
            )
        return _if_also(effect, self.margins.get((system, value)))

    def mean(self, system: str, value: str, effect: Effect, widest: float) -> Effect:
        """For a mean over the value's cases, in which each that was lost could have moved so far the other way."""
        share, least = self.shares.get((system, value), 0), min(map(abs, effect.interval))
        return effect if (1 - share) * least >= share * widest else unmarked(effect)

    def adherence(self, system: str, value: str, effect: Effect) -> Effect:
        return self.mean(system, value, effect, self.steepest * TOP_SCORE / 2)

    def slopes(self, system: str, value: str, slopes: Slopes) -> Slopes:
        return Slopes(
            margin=self.margin(system, value, slopes.margin),
            adherence=self.adherence(system, value, slopes.adherence),
            served_neither=slopes.served_neither and self.neither(system, value, slopes.served_neither),
        )

    def neither(self, system: str, value: str, effect: Effect) -> Effect:
        return _if_also(effect, self.served_neither.get((system, value)))


NOTHING_LOST = WorstCase()


def _if_also(effect: Effect, at_worst: Effect | None) -> Effect:
    return effect if at_worst is None or at_worst.significant else unmarked(effect)


def worst_case(
    cases: Iterable[tuple[str, Pair, Sequence[Tries]]],
    at: Sequence[float] = (0, 1),
    system: str | None = None,
    among: int = 1,
) -> WorstCase:
    """`cases` has each case's system, its values and its tries in every run, and `at` the runs' positions."""
    by_system = defaultdict(list)
    for name, values, runs in cases:
        if all(each.scored or each.unmet or each.lost for each in runs):
            by_system[name].append((values, runs))
    chosen = [name for name in by_system if system in (None, name)]
    if not (lost := sum(each.lost for name in chosen for _, runs in by_system[name] for each in runs)):
        return NOTHING_LOST
    line = Line(np.array(at))
    weights = line.weights
    graphs, regressions, neithers, bounds, shares = {}, {}, {}, {}, {}
    for name, own in by_system.items():
        graph = graphs[name] = Graph.of([values for values, _ in own])
        total, choices, idle, scored, missing = np.array([[each.tally for each in runs] for _, runs in own]).T
        chose = np.where(choices + missing > 0, choices + missing, np.nan)
        pulls, case_weights = line.own_slopes(~np.isnan(chose))
        changes = np.where(np.isnan(case_weights), np.nan, np.nansum(pulls * total / chose, axis=0))
        reach = TOP_SCORE * np.nansum(np.abs(pulls) * missing / chose, axis=0)
        as_even, known, root = of_margins(graph, changes, case_weights), ~np.isnan(changes), np.sqrt(case_weights)
        design, figures, reach = (graph.signs * root[:, None])[known], (changes * root)[known], (reach * root)[known]
        bounds[name] = as_even.estimates[:, None] + np.outer(np.abs(as_even.influence) @ reach, (-1, 1))
        changes[known] = _least_telling(design, figures, reach) / root[known]
        regressions[name] = of_margins(graph, changes, case_weights)

        episodes = scored + missing
        shares[name] = (missing / episodes).max(axis=0) @ np.abs(graph.signs) / graph.counts
        neither = NeitherChange.of(graph, idle / episodes, episodes, weights)
        middle, reach = neither.changes + weights @ (missing / episodes) / 2, np.abs(weights) @ (missing / episodes) / 2
        neithers[name] = replace(neither, changes=_least_telling(np.abs(graph.signs), middle, reach))
    fits = fit_changes(regressions, weights @ weights / 2 * TYPICAL_MARGIN)

    def by_value(figures: Mapping[str, Iterable[T]]) -> dict[tuple[str, str], T]:
        return {
            (name, value): each
            for name in chosen
            for value, each in zip(graphs[name].values, figures[name], strict=True)
        }

    return WorstCase(
        lost=lost,
        span=line.span,
        steepest=line.steepest,
        overall=overall_test([fits[name] for name in chosen], [neithers[name] for name in chosen], among),
        margins=by_value({name: effects_of(fits[name], MARGIN_RISK, WIDEST_MARGIN) for name in chosen}),
        served_neither=by_value({name: neithers[name].effects() for name in chosen}),
        bounds=by_value(bounds),
        shares=by_value(shares),
    )


def _least_telling(design: Floats, figures: Floats, reach: Floats) -> Floats:
    """The figures, each moved within its reach, of which the design explains the least."""
    from scipy.linalg import orth  # slow to import, and seldom needed
    from scipy.optimize import lsq_linear

    moved, free = figures.copy(), reach > 0
    if free.any():
        basis = orth(design).T
        moved[free] += lsq_linear(basis[:, free], -basis @ figures, (-reach[free], reach[free])).x
    return moved
