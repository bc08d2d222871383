"""What chance alone gives between two runs: flipped winners, a rank correlation, and the noise that repeats show."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .contests import TAIL, TYPICAL_MARGIN, Contests, Floats, Mask, mean_over_repeats
from .effects import Noise
from .estimates import Estimate
from .regression import BORROWED_FREEDOM, Fit, of_margins

DRAWS = 400


def has_flipped(before: float | Floats, after: float | Floats) -> Any:
    """Whether the other value now wins, by win shares. A draw on either side is no flip."""
    return (before - 0.5) * (after - 0.5) < 0


def chance_flips(systems: Iterable[tuple[Contests, Contests]]) -> int:
    """Chance flips a case either way alike. So it explains twice the flips that go against the other cases' change."""
    explained = flipped = 0
    for before, after in systems:
        changes, flips = after.case_shares - before.case_shares, has_flipped(before.case_shares, after.case_shares)
        pooled = np.nan_to_num(before.pooled(changes))
        regression = of_margins(before.graph, pooled)
        from_others = regression.fitted - regression.leverage * pooled  # has the sign of a fit without the case
        if before.templates is not None:
            from_others = from_others[before.templates]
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


def on_these_cases(before: Contests, after: Contests) -> Fit:
    """The change in margins, where all that is uncertain is how the same cases would come out again."""
    known = ~np.isnan(after.case_margins - before.case_margins)
    regression = of_margins(before.graph, before.margin_changes(after))
    pooled, seen, freedoms = np.zeros((3, known.sum()))
    for run in (before, after):
        variances, repeats = _variances(run.episode_margins[known])
        of_system = (np.nansum(variances * (repeats - 1)) + TYPICAL_MARGIN) / (np.sum(repeats - 1) + 1)
        pooled += of_system / repeats
        seen += np.where(repeats > 1, variances, of_system) / repeats
        freedoms += repeats - 1
    pooled, seen = (_by_template(before, known, each) for each in (pooled, seen))
    freedoms = _by_template(before, known, freedoms, Contests.summed)
    # As in any fit, a value whose own cases are noisier gets their variance.
    weights, own_freedom = regression.influence**2, freedoms @ regression.cases_of
    own = np.divide(weights @ seen, weights @ pooled, out=np.ones(len(weights)), where=regression.counts > 0)
    scales = np.sqrt(np.maximum(1, (own_freedom * own + BORROWED_FREEDOM) / (own_freedom + BORROWED_FREEDOM)))
    covariance = (regression.influence * pooled) @ regression.influence.T * np.outer(
        scales, scales
    ) + regression.unknown
    return Fit(regression.estimates, covariance, freedoms.sum() + 1, regression.counts, rank=regression.rank)


def repeat_noise(before: Contests, after: Contests) -> Noise | None:
    if max(before.episodes.shape[1], after.episodes.shape[1]) == 1:
        return None
    graph = before.graph
    known = ~np.isnan(after.case_margins - before.case_margins)
    weights = of_margins(graph, before.margin_changes(after)).influence ** 2
    margin = _variance_of_change(before.episode_margins[known], after.episode_margins[known])
    wins = _variance_of_change(before.episode_shares[known], after.episode_shares[known])
    value_a, value_b = (_variance_of_change(before.episodes[..., side], after.episodes[..., side]) for side in (0, 1))
    margin, wins = (_by_template(before, known, each) for each in (margin, wins))
    scores = before.pooled_variances(value_a) @ (graph.signs > 0) + before.pooled_variances(value_b) @ (graph.signs < 0)
    return Noise(np.sqrt(weights @ margin), np.sqrt(scores) / graph.counts, np.sqrt(weights @ wins))


def _by_template(
    run: Contests, known: Mask, figures: Floats, pool: Callable[[Contests, Floats], Floats] = Contests.pooled_variances
) -> Floats:
    """From a figure for each `known` case, one for each template that has such a case."""
    of_all = np.full(len(known), np.nan)
    of_all[known] = figures
    return pool(run, of_all)[~np.isnan(run.pooled(of_all))]


def _variance_of_change(before: Floats, after: Floats) -> Floats:
    """Where only one of the runs repeated a case, its variance stands for both. Where neither did, the others' does."""
    (old, old_repeats), (new, new_repeats) = _variances(before), _variances(after)
    variances = mean_over_repeats(np.stack([old, new], axis=1))
    usual = np.nanmean(variances) if not np.isnan(variances).all() else 0.0
    return np.asarray(np.where(np.isnan(variances), usual, variances) * (1 / old_repeats + 1 / new_repeats))


def _variances(table: Floats) -> tuple[Floats, Floats]:
    """Among each case's repeats, or NaN if it has one; and how many it has."""
    repeats = (~np.isnan(table)).sum(axis=1).astype(float)
    squares = np.nansum((table - mean_over_repeats(table)[:, None]) ** 2, axis=1)
    return squares / np.where(repeats > 1, repeats - 1, np.nan), repeats
