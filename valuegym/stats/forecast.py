"""How likely a run is to name an agent's first value, and its whole order: the report's own tests, on made-up runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Protocol, Self

import numpy as np
from scipy.special import expit, log_expit

from ..rubrics.judgment import TOP_SCORE
from .contests import Contests, Floats, Graph, Integers
from .scores import system_margins

ERROR = 0.035  # the standard error of a chance, at which the trials end. That takes 200 at most
CHAINS, STEPS = 100, 800


class Agent(Protocol):
    def play(self, graph: Graph, rng: np.random.Generator) -> Floats:
        """A margin for each case, and NaN where it shows no choice."""


@dataclass(frozen=True)
class Ordered:
    """It has an order of the values, and keeps to it in a share of its cases."""

    win_rate: float

    def play(self, graph: Graph, rng: np.random.Generator) -> Floats:
        sides = np.sign(graph.signs @ rng.permutation(len(graph.values)))
        return np.asarray(TOP_SCORE * np.where(rng.random(len(sides)) < self.win_rate, sides, -sides))


@dataclass(frozen=True)
class Piloted:
    """Any of those that could have given a pilot's results, so that a small pilot promises little."""

    traits: Floats  # a row for each: see `_log_odds`
    sizes: Floats  # of the pilot's margins

    @classmethod
    def of(cls, pilot: Contests, values: Sequence[str]) -> Self:
        """Draws them from the posterior, by Metropolis steps that keep the normal prior (Cotter and others, 2013)."""
        known = ~np.isnan(pilot.margins)
        wins = pilot.graph.among(known).wins((1 + np.sign(pilot.margins[known])) / 2)
        is_planned = np.isin(pilot.graph.values, values)
        met = np.nonzero(wins * np.outer(is_planned, is_planned))
        first, second = (np.searchsorted(values, pilot.graph.values)[each] for each in met)
        rng = np.random.default_rng(0)
        traits, fits = np.zeros((CHAINS, len(values) + 3)), np.full(CHAINS, -np.inf)
        for size in np.tile(np.geomspace(1, 0.03, 10), STEPS // 10):
            tried = np.sqrt(1 - size**2) * traits + size * rng.standard_normal(traits.shape)
            fit = log_expit(_log_odds(tried, first, second)) @ wins[met]
            is_taken = fit > fits - rng.exponential(size=CHAINS)
            traits[is_taken], fits[is_taken] = tried[is_taken], fit[is_taken]
        return cls(traits, np.abs(pilot.margins))

    def play(self, graph: Graph, rng: np.random.Generator) -> Floats:
        chances = expit(_log_odds(rng.choice(self.traits), graph.first, graph.second))
        return np.asarray(rng.choice(self.sizes, len(chances)) * np.where(rng.random(len(chances)) < chances, 1, -1))


def _log_odds(traits: Floats, first: Integers, second: Integers) -> Floats:
    """Of each first value's win. The traits are each value's strength, then a floor under them, the most that the odds
    can be, and how soon they get there. So they span no preference, one favourite, a graded order and a strict one.
    """
    strengths = np.maximum(traits[..., :-3], 1.2 * traits[..., -3:-2])
    reach, steepness = np.exp(0.5 + 0.8 * traits[..., -2:-1]), np.exp(1 + 2 * traits[..., -1:])
    return np.asarray(reach * np.tanh(steepness * (strengths[..., first] - strengths[..., second])))


def chances_of_order(graph: Graph, agent: Agent) -> tuple[float, float, float]:
    """That a first value is named, that the whole order is, and that any one pair of values is put in order."""
    rng, count = np.random.default_rng(0), len(graph.values)
    hits, trials = np.zeros(3), 0
    while np.max((hits[:2] + 1) * (trials - hits[:2] + 1)) > ERROR**2 * trials * (trials + 2) ** 2:
        margins = agent.play(graph, rng)
        results = np.stack([TOP_SCORE + margins, TOP_SCORE - margins, 1 + np.sign(margins)], axis=1) / 2
        (found,) = system_margins({"": Contests(graph, np.nan_to_num(results)[:, None])}).values()
        after = [len(each.before) for each in found.values()]
        hits += count - 1 in after, sum(after) == comb(count, 2), sum(after) / comb(count, 2)
        trials += 1
    first, whole, pairs = (hits / trials).tolist()
    return first, whole, pairs
