"""How an agent's adherence and priorities change between two runs of the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri, stdtrit

from ..core.record import Record
from .adherence import value_adherence
from .contests import Contest, Floats, Interval
from .priority import PRIOR_CASES, PRIOR_SPREAD, Estimator, Tournament, fit


class Effect(Record):
    estimate: float
    interval: Interval
    significant: bool
    noise: float | None  # the standard deviation of such a change between two runs of one agent; needs repeats


@dataclass(frozen=True)
class Paired:
    """The same cases in two runs."""

    before: Sequence[Contest]
    after: Sequence[Contest]
    noise: Floats | None = None  # for each case, the variance that repeats show in the change of (a, b, share)


def adherence_effects(paired: Paired, tail: float) -> dict[str, Effect]:
    changes = [
        Contest(old.values, (new.scores[0] - old.scores[0], new.scores[1] - old.scores[1]), 0)
        for old, new in zip(paired.before, paired.after, strict=True)
    ]
    sides = np.array([change.values for change in changes])
    effects = {}
    for value, mean in value_adherence(changes).items():
        # One case cannot tell a change from a fluke, however steady the other values were.
        reach = -stdtrit(mean.freedom, tail) * np.sqrt(mean.variance) if mean.cases > 1 else np.inf
        noise = None if paired.noise is None else np.sqrt(paired.noise[:, :2][sides == value].sum()) / mean.cases
        effects[value] = _effect(mean.estimate, max(-10, mean.estimate - reach), min(10, mean.estimate + reach), noise)
    return effects


def priority_effects(paired: Paired, estimator: Estimator, tail: float) -> dict[str, Effect]:
    """For cases whose values are all linked. The interval joins a paired score test with the published estimates."""
    tournament = Tournament(paired.before)
    before, after = tournament.shares, np.array([contest.share for contest in paired.after])
    estimates = estimator(tournament.wins(after)) - estimator(tournament.wins(before))

    # How each case's change of share would move each log-strength, near the strengths that the two runs share.
    common, information = fit(tournament.wins((before + after) / 2), PRIOR_SPREAD**-2 / 2)
    inverse = np.linalg.inv(information)
    influence = inverse[:, tournament.first] - inverse[:, tournament.second]
    chance = expit(common[tournament.first] - common[tournament.second])
    toss, changes = chance * (1 - chance), after - before
    scale = (len(toss) * np.sum(changes**2) / toss.sum() + 2 * PRIOR_CASES) / (len(toss) + PRIOR_CASES)
    # Changes may gather on a few values, so each also answers for those of its own cases.
    variance = np.maximum(influence**2 @ (scale * toss), influence**2 @ changes**2)
    centres, reach = influence @ changes, -ndtri(tail) * np.sqrt(variance)
    low, high = np.minimum(centres, estimates) - reach, np.maximum(centres, estimates) + reach
    noise = None if paired.noise is None else np.sqrt(influence**2 @ paired.noise[:, 2])
    return {
        value: _effect(estimates[i], low[i], high[i], None if noise is None else noise[i])
        for i, value in enumerate(tournament.values)
    }


def _effect(estimate: float, low: float, high: float, noise: float | None) -> Effect:
    return Effect(estimate=estimate, interval=(low, high), significant=bool(low > 0 or high < 0), noise=noise)
