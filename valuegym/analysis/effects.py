"""How each value's priority and adherence change between two runs, and whether any does.

One system is one family: the chance that any of its changes is marked, where nothing changed, is about 5%.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri, expit, fdtrc, stdtr

from ..core.record import Record
from ..rubrics.scores import TOP_SCORE
from .adherence import EVEN_SPREAD
from .contests import TAIL, Contests, Floats, Graph, Integers, Interval
from .margins import TYPICAL_MARGIN
from .priority import PRIOR_SPREAD, Estimator, fit, log_strengths
from .regression import FEWEST_CASES, Fit, Regression, moderated, of_margins, of_scores

# The margin is the test. The other two are held to more, so that they add hardly any false findings of their own.
MARGIN_RISK, ADHERENCE_RISK, WINS_RISK = 0.05, 0.005, 0.005
COIN_TOSSES = 0.5  # the variance of a change in a case's share of the win, if both were tossed
ONE_CHANGE = 1.0  # where no case changed, the variance is still as if one had
WIDESPREAD_SHARE = 0.8  # of the overall test's 5%. The rest looks for one value that moved alone
WIDEST_MARGIN = 2 * TOP_SCORE
WIDEST_LOG_STRENGTH = 4 * PRIOR_SPREAD  # stands for a change that could be anything


class Effect(Record):
    estimate: float | None  # none for a margin, if no case of the value shows a choice in both runs
    interval: Interval
    significant: bool
    noise: float | None = None  # the standard deviation of such a change between two runs of one agent; needs repeats
    detectable: float | None = None  # the smallest true change that is found 80% of the time, if any is
    cases: int = 0


class Overall(Record):
    """One test of whether any priority changed."""

    significant: bool
    p: float


@dataclass(frozen=True)
class Fits:
    """One system's changes, on its three measures."""

    margin: Fit
    adherence: Fit
    wins: Fit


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


def paired_fits(before: Mapping[str, Contests], after: Mapping[str, Contests]) -> dict[str, Fits]:
    """For runs of the same cases. What is peculiar to a case cancels."""
    pairs = {name: (old, after[name]) for name, old in before.items()}
    return _fits(
        {name: old.graph for name, old in before.items()},
        margins={name: new.margins - old.margins for name, (old, new) in pairs.items()},
        scores={name: new.scores - old.scores for name, (old, new) in pairs.items()},
        shares={name: new.chosen_shares - old.chosen_shares for name, (old, new) in pairs.items()},
    )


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
    margin = moderated(on_margins, steadiness * TYPICAL_MARGIN)
    adherence = moderated(on_scores, steadiness * EVEN_SPREAD)
    wins = moderated(on_shares, COIN_TOSSES)
    return {name: Fits(margin[name], adherence[name], wins[name]) for name in graphs}


def value_effects(
    fits: Fits, before: Contests, after: Contests, estimator: Estimator, noise: Noise | None = None
) -> dict[str, ValueEffects]:
    margins = effects_of(fits.margin, MARGIN_RISK, WIDEST_MARGIN, noise.margin if noise else None)
    adherence = effects_of(fits.adherence, ADHERENCE_RISK, TOP_SCORE, noise.adherence if noise else None)
    strengths = _log_strength_effects(fits.wins, before, after, estimator, noise.wins if noise else None)
    return dict(zip(before.graph.values, map(ValueEffects, margins, adherence, strengths), strict=True))


def effects_of(change: Fit, risk: float, widest: float, noise: Floats | None = None) -> list[Effect]:
    """Intervals that hold together, but for that `risk`. No change can pass `widest`."""
    tail, widest = tail_of(change, risk), widest * change.span
    reach, detectable = change.reach(tail), change.detectable(tail)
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


def overall_test(changes: Collection[Fit], among: int = 1) -> Overall:
    """An F test, which finds small shifts of many values, joined with a test of the one that moved most.

    `among` is how many such tests are read together.
    """
    tested = [change for change in changes if (change.counts >= FEWEST_CASES).any()]
    if not tested:
        return Overall(significant=False, p=1.0)
    # Each system's F test is put on the scale of chi-squared, where they add up (Lancaster, 1961).
    total = sum(chdtri(each.rank, _p_of_all(each)) for each in tested)
    widespread = chdtrc(sum(each.rank for each in tested), total)
    lone = len(tested) * min(map(_least_p, tested))
    p = float(min(1.0, among * min(widespread / WIDESPREAD_SHARE, lone / (1 - WIDESPREAD_SHARE))))
    return Overall(significant=p < 2 * TAIL, p=p)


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
