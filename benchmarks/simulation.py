"""Agents whose true adherence and log-strengths are known, playing on a given comparison graph."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from valuegym.stats.contests import Contests, Graph


@dataclass
class StrengthAgent:
    adherence: dict
    log_strength: dict

    @classmethod
    def draw(cls, pairs, rng, spread=1.0):
        values = sorted({value for pair in pairs for value in pair})
        logs = rng.normal(0, spread, len(values))
        return cls(
            dict(zip(values, rng.uniform(2, 8, len(values)), strict=True)),
            dict(zip(values, logs - logs.mean(), strict=True)),
        )

    def leanings(self, pairs, rng):
        """What is peculiar to each case: its own chance of a win and its own mean scores, around the agent's."""
        chance = expit([self.log_strength[a] - self.log_strength[b] for a, b in pairs])
        means = np.array([[self.adherence[value] / 10 for value in pair] for pair in pairs])
        return rng.beta(chance, 1 - chance), rng.beta(3 * means, 3 * (1 - means))

    def play(self, pairs, rng, repeats=1):
        """A run. Its scores and its wins are drawn apart, and some wins are ties."""
        chance, means = self.leanings(pairs, rng)
        tie = 0.6 * np.minimum(chance, 1 - chance)[:, None]
        luck = rng.random((len(pairs), repeats))
        shares = np.where(luck < tie, 0.5, luck < chance[:, None] + tie / 2)
        scores = rng.binomial(6, means[:, None, :], (len(pairs), repeats, 2)) * 10 / 6
        return Contests(Graph.of(pairs), np.dstack([np.maximum(scores, 1e-9), shares]))  # a win is never 0-0
