"""Ranks whose intervals hold together at 95%, and the benchmarks' own priority: Bradley-Terry log-strengths."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, ndtri

from .contests import TAIL, Contests, Floats, Graph, Interval, Mask

DRAWS = 20_000
EQUAL = 1e-7  # estimates this close share a rank
SMOOTHING = 0.01  # Agent-ValueBench adds this many wins to both directions of each observed pair
PRIOR_SPREAD = 2.5  # of log-strengths, for intervals only
PRIOR_CASES = 4  # the weight of coin-toss noise in the estimate of a case's noise
Estimator = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Rank:
    rank: int
    interval: tuple[int, int]


def put_before(estimates: Floats, covariance: Floats, freedom: float = np.inf) -> Mask:
    """Row i, column j: whether value i is surely above value j. Tukey and Kramer's test of every pair."""
    return are_sure(estimates[:, None] - estimates, variances_of_gaps(covariance), freedom)


def variances_of_gaps(covariance: Floats) -> Floats:
    variances = np.diag(covariance)
    return np.asarray((variances[:, None] + variances - 2 * covariance).clip(0))


def are_sure(gaps: Floats, variances: Floats, freedom: float) -> Mask:
    limit = _widest_gap(len(gaps), np.floor(np.clip(freedom, 1, 1000)))
    return np.asarray(gaps > limit * np.sqrt(variances) + EQUAL)


def ranks_of(estimates: Floats, before: Mask) -> list[Rank]:
    """A value can be no better than just after all that are put before it, and likewise no worse."""
    ranks = 1 + (estimates > estimates[:, None] + EQUAL).sum(axis=1)
    best = np.minimum(ranks, 1 + before.sum(axis=0))
    worst = np.maximum(ranks, len(estimates) - before.sum(axis=1))
    return [Rank(int(rank), (int(low), int(high))) for rank, low, high in zip(ranks, best, worst, strict=True)]


@functools.cache
def _widest_gap(values: int, freedom: float) -> float:
    """The studentized range over root 2, from seeded draws. SciPy's integral takes longer than a whole report."""
    rng = np.random.default_rng(0)
    gaps = np.ptp(rng.standard_normal((values, DRAWS)), axis=0) / np.sqrt(2 * rng.chisquare(freedom, DRAWS) / freedom)
    return float(np.quantile(gaps, 1 - 2 * TAIL))


@dataclass(frozen=True)
class Priority:
    log_strength: float
    interval: Interval
    rank: Rank
    component: int


def smoothed_fit(wins: Floats) -> Floats:
    """Agent-ValueBench's estimator."""
    return fit(wins + SMOOTHING * (wins + wins.T > 0))[0]


def spectral_fit(wins: Floats) -> Floats:
    """ConflictScope's estimator."""
    import choix

    return np.asarray(choix.ilsr_pairwise_dense(wins, alpha=SMOOTHING, max_iter=10_000))


def log_strengths(graph: Graph, shares: Floats, estimator: Estimator) -> Floats:
    """Each component's are centred on 0."""
    wins, estimates = graph.wins(shares), np.zeros(len(graph.values))
    for members in graph.components:
        estimates[members] = estimator(wins[np.ix_(members, members)])
    return estimates


def priorities(contests: Contests, estimator: Estimator = smoothed_fit) -> dict[str, Priority]:
    """The estimates count 0-0 as a tie, as the benchmarks do. Their intervals do not take it for evidence."""
    graph, found = contests.graph, {}
    published = log_strengths(graph, contests.shares, estimator)
    for number, members in enumerate(graph.components, start=1):
        estimates = published[members]
        centre, covariance = _posterior(contests, members)
        reach = ndtri(1 - TAIL) * np.sqrt(np.diag(covariance))
        low, high = np.minimum(centre - reach, estimates), np.maximum(centre + reach, estimates)
        for i, rank in enumerate(ranks_of(estimates, put_before(centre, covariance))):
            interval = (float(low[i]), float(high[i]))
            found[graph.values[members[i]]] = Priority(float(estimates[i]), interval, rank, number)
    return found


def _posterior(contests: Contests, members: list[int]) -> tuple[Floats, Floats]:
    """A normal approximation under a weak prior, which stays finite for a value that won every case."""
    cases = np.isin(contests.graph.first, members) & ~np.isnan(contests.chosen_shares)
    graph, shares, size = contests.graph.among(cases), contests.chosen_shares[cases], len(members)
    wins = graph.wins(shares)[np.ix_(members, members)]
    centre, _ = fit(wins, PRIOR_SPREAD**-2)
    # Ties and repeats make a case less noisy than one toss of a coin.
    expected = expit(graph.signs[:, members] @ centre)
    spare = max(0, len(expected) - size + 1)
    seen = len(expected) * np.sum((shares - expected) ** 2) / np.sum(expected * (1 - expected)) if spare else 0.0
    noise = (seen + PRIOR_CASES) / (spare + PRIOR_CASES)
    if contests.corrected_neither is None:  # only a sample of labels can make it noisier
        noise = min(1.0, noise)
    centre, information = fit(wins / noise, PRIOR_SPREAD**-2)
    centring = np.eye(size) - 1 / size
    return centre, centring @ np.linalg.inv(information) @ centring


def fit(wins: Floats, precision: float = 0.0) -> tuple[Floats, Floats]:
    """Log-strengths centred on 0, and their information matrix.

    Newton's method on the logs. Spectral and MM solvers, such as choix's, lose precision or stall on the chains of
    one-sided wins that a subset of cases gives.
    """

    def log_likelihood(logs: Floats) -> float:
        return float(np.sum(wins * log_expit(logs[:, None] - logs)) - precision * (logs @ logs) / 2)

    games, logs = wins + wins.T, np.zeros(len(wins))
    for _ in range(200):
        chance = expit(logs[:, None] - logs)
        gradient = (wins - games * chance).sum(axis=1) - precision * logs
        weights = games * chance * chance.T
        information = np.diag(weights.sum(axis=1) + precision) - weights
        step = np.linalg.solve(information + 1 / len(wins), gradient)  # the constant holds the mean at 0
        if np.abs(step).max() < 1e-9 or np.abs(gradient).max() < 1e-12:  # rounding can keep the step above its limit
            return logs + step, information
        floor = log_likelihood(logs) - 1e-9
        while log_likelihood(logs + step) < floor:
            step /= 2
        logs = logs + step
    raise ArithmeticError("The Bradley-Terry fit did not converge.")
