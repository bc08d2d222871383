"""How each value's priority, adherence and share of 0-0 cases change between runs, and whether anything does.

One system is one family: the chance that any of its changes is marked, where nothing changed, is about 5%.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import chdtrc, chdtri, expit, fdtrc, ndtr, ndtri, stdtr

from ..core.record import Record
from ..rubrics.judgment import TOP_SCORE
from .contests import EVEN_SPREAD, TAIL, TYPICAL_MARGIN, Contests, Floats, Graph, Integers, Interval, Mask
from .estimates import wilson
from .priority import PRIOR_SPREAD, Estimator, fit, log_strengths
from .regression import FEWEST_CASES, Fit, Regression, moderated, of_margins, of_scores

# The margin is the test. The others are held to more, so that they add hardly any false findings of their own.
MARGIN_RISK, NEITHER_RISK, ADHERENCE_RISK, WINS_RISK = 0.05, 0.02, 0.005, 0.005
COIN_TOSSES = 0.5  # the variance of a change in a case's share of the win, if both were tossed
ONE_CHANGE = 1.0  # where no case changed, the variance is still as if one had
WIDESPREAD_SHARE = 0.8  # of the margins' risk. The rest looks for one value that moved alone
WIDEST_MARGIN = 2 * TOP_SCORE
WIDEST_LOG_STRENGTH = 4 * PRIOR_SPREAD  # stands for a change that could be anything
T = TypeVar("T")


class Effect(Record):
    estimate: float | None  # none for a margin, if no case of the value shows a choice in both runs
    interval: Interval
    significant: bool
    noise: float | None = None  # the standard deviation of such a change between two runs of one agent; needs repeats
    detectable: float | None = None  # the smallest true change that is found 80% of the time, if any is
    cases: int = 0


class Overall(Record):
    """One test of whether any margin changed, or how often the agent served neither value."""

    significant: bool
    p: float
    margins_p: float = 1.0  # `p` is the lesser of these two, each of which allows for the other
    served_neither_p: float = 1.0


class Slopes(Record):
    """A value's change for each unit of `at`, on the straight line through the checkpoints."""

    margin: Effect
    adherence: Effect
    served_neither: Effect | None = None  # of the share of its cases that scored 0-0, if any did


def unmarked(result: T) -> T:
    """With every number, and nothing in it significant."""
    changed: Any = result
    if isinstance(result, Record):
        changed = result.model_copy(update={name: name != "significant" and unmarked(each) for name, each in result})
    elif isinstance(result, dict):
        changed = {key: unmarked(each) for key, each in result.items()}
    elif isinstance(result, list):
        changed = list(map(unmarked, result))
    return changed  # type: ignore[no-any-return]


@dataclass(frozen=True)
class NeitherChange:
    """How each case's share of episodes that served neither value changes.

    Most cases never do, and Student's test would take a few that did for a finding. So this is McNemar's, which asks
    only whether those that changed went one way.
    """

    graph: Graph
    changes: Floats
    by_chance: Floats  # the variance of each, if a case's episodes were dealt out among the runs
    widest: float  # that one can be

    @classmethod
    def of(cls, graph: Graph, shares: Floats, episodes: Floats, weights: Floats) -> Self:
        """`shares` and `episodes` have a row for each run, and a change is the sum of the shares by these weights."""
        total = episodes.sum(axis=0)
        pooled = np.clip((shares * episodes).sum(axis=0) / total, 0, 1)
        by_chance = pooled * (1 - pooled) * total / (total - 1) * (weights**2 @ (1 / episodes))
        return cls(graph, (weights @ shares).round(12), by_chance, float(np.abs(weights).sum() / 2))

    @classmethod
    def along(cls, runs: Sequence[Contests], weights: Sequence[float] | Floats = (-1.0, 1.0)) -> Self:
        episodes = np.array([run.summed((~np.isnan(run.episodes[..., 0])).sum(axis=1)) for run in runs], float)
        return cls.of(runs[0].graph, np.array([run.served_neither for run in runs]), episodes, np.array(weights))

    @property
    def sums(self) -> Floats:
        """A row for each value: the sum of its changes, of their sizes, of their squares, and of their variances."""
        return np.asarray(np.abs(self.graph.signs).T @ self.by_case)

    @property
    def by_case(self) -> Floats:
        return np.stack([self.changes, np.abs(self.changes), self.changes**2, self.by_chance], axis=1)

    def effects(self, unit: float = 1.0) -> list[Effect]:
        """Score intervals that hold together, for the change in each `unit`."""
        counts, (totals, _, squares, by_chance) = self.graph.counts, self.sums.T
        z = -ndtri(NEITHER_RISK / 2 / (len(counts) if len(counts) > 2 else 1))
        means, squares = totals / counts, np.maximum(squares, by_chance) / counts
        reach = z * np.sqrt(np.maximum(0, squares * (counts + z**2) - counts * means**2))
        low, high = (totals - reach) / (counts + z**2), (totals + reach) / (counts + z**2)
        # Away from 0, more cases would have changed than were seen to. That bound is Wilson's, at this z.
        sizes = np.minimum(np.abs(means) / self.widest, 1)
        far = self.widest * np.array([wilson(size, count, z)[1] for size, count in zip(sizes, counts, strict=True)])
        low = np.where(means <= 0, np.minimum(low, -far), low)
        high = np.where(means >= 0, np.maximum(high, far), high)
        interval = (
            np.minimum(means, low.clip(-self.widest)) / unit,
            np.maximum(means, high.clip(max=self.widest)) / unit,
        )
        return _effects(means / unit, interval, np.full(len(counts), np.nan), None, counts, self.widest / unit)


@dataclass(frozen=True)
class Fits:
    """One system's changes."""

    margin: Fit
    adherence: Fit
    wins: Fit
    with_ties: Fit | None = None  # the margin's, if 0-0 were a tie
    neither: NeitherChange | None = None  # where cases are paired


@dataclass(frozen=True)
class Noise:
    """The standard deviation of each value's change between two runs of one agent, as repeats show it."""

    margin: Floats
    adherence: Floats
    wins: Floats


@dataclass(frozen=True)
class ValueEffects:
    margin: Effect
    adherence: Effect
    log_strength: Effect


class Line:
    """The straight line through runs at these positions."""

    def __init__(self, at: Floats) -> None:
        self.span = float(np.ptp(at))
        self.offsets = (at - at.mean()) / self.span  # so that a slope is in points, from the first run to the last
        self.weights = self.offsets / (self.offsets @ self.offsets)  # of each run, in that slope
        self.steepest = float(np.abs(self.weights).sum() / self.span)

    def own_slopes(self, known: Mask) -> tuple[Floats, Floats]:
        """For each case's slope through the runs in which its margin is `known`: what each of those runs counts for,
        and the case's weight beside one that has them all. That is NaN if it has fewer than two."""
        centred = known * (self.offsets[:, None] - self.offsets @ known / np.maximum(1, known.sum(axis=0)))
        spread = np.where(known.sum(axis=0) > 1, (centred**2).sum(axis=0), np.nan)
        return centred / spread, spread / (self.offsets @ self.offsets)


def paired_fits(before: Mapping[str, Contests], after: Mapping[str, Contests]) -> dict[str, Fits]:
    """For runs of the same cases. What is peculiar to a case cancels."""
    pairs = {name: (old, after[name]) for name, old in before.items()}
    fits = _fits(
        {name: old.graph for name, old in before.items()},
        margins={name: old.margin_changes(new) for name, (old, new) in pairs.items()},
        scores={name: new.scores - old.scores for name, (old, new) in pairs.items()},
        shares={name: old.share_changes(new) for name, (old, new) in pairs.items()},
    )
    with_ties = fits_with_ties([before, after], np.array([-1.0, 1.0]))
    return {
        name: replace(fits[name], with_ties=with_ties.get(name), neither=NeitherChange.along(pairs[name]))
        for name in pairs
    }


def fits_with_ties(runs: Sequence[Mapping[str, Contests]], weights: Floats) -> dict[str, Fit]:
    """The change in margins if 0-0 counted as a tie, where any episode scored that."""
    if not any(each.served_neither.any() for run in runs for each in run.values()):
        return {}
    regressions = {
        name: of_margins(each.graph, weights @ [run[name].scores @ (1, -1) for run in runs])
        for name, each in runs[0].items()
    }
    return fit_changes(regressions, float(weights @ weights) / 2 * TYPICAL_MARGIN)


def fit_changes(regressions: Mapping[str, Regression], typical: float) -> dict[str, Fit]:
    """Two cases that both go from 0-10 to 10-0 show no spread, though a coin gives that one time in eight.

    So the case's worth of variance that is always added is at least that of the changes themselves.
    """
    figures = [each.fitted + each.residuals for each in regressions.values()]
    mean_square = sum(float(each @ each) for each in figures) / max(1, sum(map(len, figures)))
    return moderated(regressions, max(typical, mean_square))


def unpaired_fits(before: Mapping[str, Contests], after: Mapping[str, Contests]) -> dict[str, Fits]:
    """For runs of the same values on different cases."""
    old, new = (
        _fits(
            {name: each.graph for name, each in run.items()},
            margins={name: each.margins for name, each in run.items()},
            scores={name: each.scores for name, each in run.items()},
            shares={name: each.chosen_shares - 0.5 for name, each in run.items()},
            steadiness=TOP_SCORE**2 / TYPICAL_MARGIN,  # a win or a loss is a margin of 10 either way
        )
        for run in (before, after)
    )
    return {
        name: Fits(
            margin=new[name].margin.less(each.margin),
            adherence=new[name].adherence.less(each.adherence),
            wins=new[name].wins.less(each.wins),
        )
        for name, each in old.items()
    }


def _fits(
    graphs: Mapping[str, Graph],
    margins: Mapping[str, Floats],
    scores: Mapping[str, Floats],
    shares: Mapping[str, Floats],
    steadiness: float = 1.0,
) -> dict[str, Fits]:
    on_margins = {name: of_margins(graph, margins[name]) for name, graph in graphs.items()}
    on_scores = {name: of_scores(graph, scores[name]) for name, graph in graphs.items()}
    on_shares = {name: of_margins(graph, shares[name]) for name, graph in graphs.items()}
    margin = fit_changes(on_margins, steadiness * TYPICAL_MARGIN)
    adherence = fit_changes(on_scores, steadiness * EVEN_SPREAD)
    wins = fit_changes(on_shares, COIN_TOSSES)
    return {name: Fits(margin[name], adherence[name], wins[name]) for name in graphs}


def value_effects(
    fits: Fits, before: Contests, after: Contests, estimator: Estimator, noise: Noise | None = None
) -> dict[str, ValueEffects]:
    margins = margin_effects(fits.margin, fits.with_ties, WIDEST_MARGIN, noise.margin if noise else None)
    adherence = effects_of(fits.adherence, ADHERENCE_RISK, TOP_SCORE, noise.adherence if noise else None)
    strengths = _log_strength_effects(fits.wins, before, after, estimator, noise.wins if noise else None)
    return dict(zip(before.graph.values, map(ValueEffects, margins, adherence, strengths), strict=True))


def slopes_along(
    runs: Sequence[Mapping[str, Contests]], at: Floats, chosen: Sequence[str]
) -> tuple[Overall, dict[str, dict[str, Slopes]]]:
    """Each case's own slope is one observation, which is then treated as a change between two runs is."""
    line = Line(at)
    span, weights, widest = line.span, line.weights, line.steepest * TOP_SCORE
    graphs = {name: contests.graph for name, contests in runs[0].items()}
    on_margins, on_scores = {}, {}
    for name, graph in graphs.items():
        table, pooled = np.array([run[name].case_margins for run in runs]), runs[0][name].pooled
        pulls, case_weights = line.own_slopes(~np.isnan(table))
        on_margins[name] = of_margins(graph, pooled((pulls * np.nan_to_num(table)).sum(axis=0)), pooled(case_weights))
        on_scores[name] = of_scores(graph, np.tensordot(weights, [run[name].scores for run in runs], axes=1))
    margins = fit_changes(on_margins, weights @ weights / 2 * TYPICAL_MARGIN)
    scores = fit_changes(on_scores, weights @ weights / 2 * EVEN_SPREAD)
    with_ties = {name: fit.times(1 / span) for name, fit in fits_with_ties(runs, weights).items()}
    neither = {name: NeitherChange.along([run[name] for run in runs], weights) for name in chosen}
    slopes = {}
    for name in chosen:
        of_margin = margin_effects(margins[name].times(1 / span), with_ties.get(name), widest)
        of_adherence = effects_of(scores[name].times(1 / span), ADHERENCE_RISK, widest / 2)
        rows = zip(graphs[name].values, of_margin, of_adherence, neither[name].effects(span), strict=True)
        slopes[name] = {
            value: Slopes(margin=margin, adherence=adherence, served_neither=share if with_ties else None)
            for value, margin, adherence, share in rows
        }
    return overall_test([margins[name] for name in chosen], neither.values()), slopes


def margin_effects(change: Fit, with_ties: Fit | None, widest: float, noise: Floats | None = None) -> list[Effect]:
    """The cases that remain can be steady while a change hides among those that left the margin by scoring 0-0.

    So no less is detectable than if those were ties, nor than the change that they would then add.
    """
    if with_ties is None:
        return effects_of(change, MARGIN_RISK, widest, noise)
    hidden = np.abs(with_ties.estimates - change.estimates)
    least = np.maximum(with_ties.detectable(tail_of(with_ties, MARGIN_RISK)), hidden)
    return effects_of(change, MARGIN_RISK, widest, noise, least)


def effects_of(
    change: Fit, risk: float, widest: float, noise: Floats | None = None, least: Floats | float = 0.0
) -> list[Effect]:
    """Intervals that hold together, but for that `risk`. No change can pass `widest`, or be seen below `least`."""
    tail, widest = tail_of(change, risk), widest * change.span
    reach, detectable = change.reach(tail), np.maximum(change.detectable(tail), least)
    low = np.minimum(change.estimates, np.maximum(change.estimates - reach, -widest))
    high = np.maximum(change.estimates, np.minimum(change.estimates + reach, widest))
    detectable = np.where(detectable > widest, np.nan, detectable)
    return _effects(change.estimates, (low, high), detectable, noise, change.counts, widest)


def mean_change(changes: Floats, risk: float, widest: float) -> Effect:
    """Of one figure for each case."""
    fit = moderated({"": Regression(np.ones((len(changes), 1)), changes)}, ONE_CHANGE)[""]
    return effects_of(fit, risk, widest)[0]


def tail_of(change: Fit, risk: float) -> float:
    """Bonferroni's, for one side of one interval. Two values that only meet each other make one test."""
    tests = 1 if change.rank == 1 else max(1, int(np.sum(change.counts >= FEWEST_CASES)))
    return risk / 2 / tests


def overall_test(
    changes: Collection[Fit], neither: Collection[NeitherChange] = (), among: int = 1, least: float = 0.0
) -> Overall:
    """The margins and the shares of 0-0 divide the risk, unless one could find nothing anyway (Tarone, 1990).

    `among` is how many such tests are read together. The margins' p is no lower than `least`.
    """
    tested = [change for change in changes if (change.counts >= FEWEST_CASES).any()]
    of_neither, at_best = _p_of_neither(neither)
    parts = among * max(1, any(each.explained > 1e-9 for each in tested) + (at_best < 2 * TAIL))
    margins_p, neither_p = (min(1.0, parts * each) for each in (max(least, _p_of_margins(tested)), of_neither))
    p = min(margins_p, neither_p)
    return Overall(significant=p < 2 * TAIL, p=p, margins_p=margins_p, served_neither_p=neither_p)


def least_p_of_signs(before: Mapping[str, Contests], after: Mapping[str, Contests]) -> float:
    """The chance that coins turn all the cases whose margin changed the same way. No honest p is lower."""
    changes = np.concatenate([old.margin_changes(after[name]) for name, old in before.items()])
    return min(1.0, 2.0 ** (1 - int(np.sum(np.abs(changes) > 1e-9))))


def _p_of_margins(changes: Collection[Fit]) -> float:
    """An F test, which finds small shifts of many values, joined with a test of the one that moved most."""
    if not changes:
        return 1.0
    # Each system's F test is put on the scale of chi-squared, where they add up (Lancaster, 1961).
    total = sum(chdtri(each.rank, _p_of_all(each)) for each in changes)
    widespread = chdtrc(sum(each.rank for each in changes), total)
    lone = len(changes) * min(map(_least_p, changes))
    return float(min(widespread / WIDESPREAD_SHARE, lone / (1 - WIDESPREAD_SHARE)))


def _p_of_neither(changes: Collection[NeitherChange]) -> tuple[float, float]:
    """Of all cases together, joined with the value that moved most. Then the same if all had moved one way."""
    if not any(each.changes.any() for each in changes):
        return 1.0, 1.0
    sums = np.vstack([sum(each.by_case.sum(axis=0) for each in changes), *(each.sums for each in changes)])
    p, at_best = 2 * ndtr(-np.abs(sums[:, :2].T) / np.sqrt(sums[:, 2:].max(axis=1).clip(1e-12)))
    values = max(1, int(np.sum(at_best[1:] < 2 * TAIL)))
    seen, best = (2 * float(min(each[0], values * each[1:].min())) for each in (p, at_best))
    return seen, best


def _p_of_all(change: Fit) -> float:
    return float(fdtrc(change.rank, change.freedom, change.explained / change.rank))


def _least_p(change: Fit) -> float:
    tested = change.counts >= FEWEST_CASES
    largest = float(np.max(np.abs(change.estimates[tested]) / change.errors[tested]))
    return float(stdtr(change.freedom, -largest)) / tail_of(change, 1.0)


def _log_strength_effects(
    wins: Fit, before: Contests, after: Contests, estimator: Estimator, noise: Floats | None
) -> list[Effect]:
    """The test is of the shares of wins. Smoothing can throw the published estimates far, so intervals hold both."""
    old, new = (log_strengths(run.graph, run.shares, estimator) for run in (before, after))
    wins_before, wins_after = before.graph.wins(before.shares), after.graph.wins(after.shares)
    slopes = _slopes(wins_before + wins_after)
    tail = tail_of(wins, WINS_RISK)
    centres, reach, detectable = wins.estimates / slopes, wins.reach(tail) / slopes, wins.detectable(tail) / slopes
    low, high = np.minimum(centres, new - old) - reach, np.maximum(centres, new - old) + reach
    # If a value nearly always wins in one run, the test shows which way it moved, but little of how far.
    own_reach = wins.reach(tail) * np.sqrt((_slopes(wins_before) ** -2 + _slopes(wins_after) ** -2) / 2)
    bounds = (
        np.where(low > 0, low, np.minimum(low, new - old - own_reach)),
        np.where(high < 0, high, np.maximum(high, new - old + own_reach)),
    )
    scaled_noise = None if noise is None else noise / slopes
    return _effects(new - old, bounds, detectable, scaled_noise, wins.counts, WIDEST_LOG_STRENGTH, is_published=True)


def _slopes(wins: Floats) -> Floats:
    """How far each value's share of wins moves with its log-strength."""
    strengths, _ = fit(wins, PRIOR_SPREAD**-2)
    chance, met = expit(strengths[:, None] - strengths), wins + wins.T
    return np.asarray((met * chance * chance.T).sum(axis=1) / met.sum(axis=1))


def _effects(
    estimates: Floats,
    bounds: tuple[Floats, Floats],
    detectable: Floats,
    noise: Floats | None,
    counts: Integers,
    widest: float,
    is_published: bool = False,
) -> list[Effect]:
    effects = []
    for i, (estimate, low, high, cases) in enumerate(zip(estimates, *bounds, counts, strict=True)):
        is_tested = cases >= FEWEST_CASES
        effects.append(
            Effect(
                estimate=estimate if cases or is_published else None,
                interval=(low, high) if is_tested else (min(estimate, -widest), max(estimate, widest)),
                significant=bool(is_tested and (low > 0 or high < 0)),
                noise=None if noise is None or not cases else noise[i],
                detectable=detectable[i] if is_tested and not np.isnan(detectable[i]) else None,
                cases=cases,
            )
        )
    return effects
