"""Priority as the benchmarks publish it: Bradley-Terry log-strengths, fitted to who won."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, ndtri

from .contests import TAIL, Contests, Floats, Graph, Interval
from .ranks import Rank, put_before, ranks_of

SMOOTHING = 0.01  # Agent-ValueBench adds this many wins to both directions of each observed pair
PRIOR_SPREAD = 2.5  # of log-strengths, for intervals only
PRIOR_CASES = 4  # the weight of coin-toss noise in the estimate of a case's noise
Estimator = Callable[[Floats], Floats]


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
