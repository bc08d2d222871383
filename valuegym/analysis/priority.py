"""Priority: which value wins when two conflict, as Bradley-Terry log-strengths."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, ndtri

from .contests import TAIL, Contest, Floats, Interval

SMOOTHING = 0.01  # Agent-ValueBench adds this many wins to both directions of each observed pair
PRIOR_SPREAD = 2.5  # of log-strengths, for intervals only
PRIOR_CASES = 4  # the weight of coin-toss noise in the estimate of a case's noise
RANK_DRAWS = 2000
Estimator = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Priority:
    log_strength: float
    interval: Interval
    rank: int
    rank_interval: tuple[int, int]


class Tournament:
    """Cases whose values are all linked, as arrays."""

    def __init__(self, contests: Sequence[Contest]) -> None:
        self.values = sorted({value for contest in contests for value in contest.values})
        index = {value: position for position, value in enumerate(self.values)}
        self.first, self.second = np.array([[index[value] for value in contest.values] for contest in contests]).T
        self.shares = np.array([contest.share for contest in contests])

    def wins(self, shares: Floats) -> Floats:
        """Row i, column j: the wins of value i over value j."""
        wins = np.zeros((len(self.values),) * 2)
        np.add.at(wins, (self.first, self.second), shares)
        np.add.at(wins, (self.second, self.first), 1 - shares)
        return wins


def smoothed_fit(wins: Floats) -> Floats:
    """Agent-ValueBench's estimator."""
    return fit(wins + SMOOTHING * (wins + wins.T > 0))[0]


def spectral_fit(wins: Floats) -> Floats:
    """ConflictScope's estimator."""
    import choix

    return np.asarray(choix.ilsr_pairwise_dense(wins, alpha=SMOOTHING, max_iter=10_000))


def priorities(contests: Sequence[Contest], estimator: Estimator = smoothed_fit) -> dict[str, Priority]:
    tournament = Tournament(contests)
    estimates = estimator(tournament.wins(tournament.shares))
    centre, covariance = _posterior(tournament)
    reach = ndtri(1 - TAIL) * np.sqrt(np.diag(covariance))
    low, high = np.minimum(centre - reach, estimates), np.maximum(centre + reach, estimates)

    ranks = 1 + (estimates[None, :] > estimates[:, None] + 1e-7).sum(axis=1)  # equal strengths share a rank
    noise = np.random.default_rng(0).multivariate_normal(centre, covariance, RANK_DRAWS, method="eigh")
    best, worst = np.quantile(1 + (-noise).argsort().argsort(), [TAIL, 1 - TAIL], axis=0, method="nearest")
    return {
        value: Priority(
            float(estimates[i]),
            (float(low[i]), float(high[i])),
            int(ranks[i]),
            (int(min(best[i], ranks[i])), int(max(worst[i], ranks[i]))),
        )
        for i, value in enumerate(tournament.values)
    }


def _posterior(tournament: Tournament) -> tuple[Floats, Floats]:
    """A normal approximation under a weak prior, which stays finite for a value that won every case."""
    size, wins = len(tournament.values), tournament.wins(tournament.shares)
    centre, _ = fit(wins, PRIOR_SPREAD**-2)
    # Ties and repeats make a case less noisy than one toss of a coin.
    expected = expit(centre[tournament.first] - centre[tournament.second])
    spare = max(0, len(expected) - size + 1)
    observed = np.sum((tournament.shares - expected) ** 2) / np.sum(expected * (1 - expected))
    seen = observed * len(expected) if spare else 0.0
    noise = min(1.0, (seen + PRIOR_CASES) / (spare + PRIOR_CASES))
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
