"""Agents whose every rubric item has a latent score, so that the true changes between two runs are known.

    z = 0.3 + value(0.5) + case(0.5) +- case lean(0.8) + item(0.5)
        + run x case(0.3) +- run x case lean(0.4)
        + episode(0.3) +- episode lean(0.5) + episode x item(0.5) + judge(0.4)
    verdict = [z > -0.5] + [z > 0.5]

The terms are independent normals, with their standard deviations in brackets. +- is + for value a's items and - for
value b's. Two runs share the first line.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.rubrics.judgment import rubric_of
from valuegym.stats.contests import Contests, Graph

LARGE = 1.5  # added to one value's items, and taken from its opponents': about 2.9 points of adherence
SIDES = np.array([1, -1])


@dataclass(frozen=True)
class System:
    graph: Graph
    weights: np.ndarray  # case x side x item, summing to 1 on each side

    @classmethod
    def of(cls, cases):
        """From (values, weights of a's items, weights of b's) for each case."""
        weights = np.zeros((len(cases), 2, max(len(side) for _, *sides in cases for side in sides)))
        for row, (_, *sides) in zip(weights, cases, strict=True):
            for cells, side in zip(row, sides, strict=True):
                cells[: len(side)] = np.array(side) / sum(side)
        return cls(Graph.of([values for values, *_ in cases]), weights)


def real_systems(root):
    cases = defaultdict(list)
    for case in load_cases(root, Selection()).cases.values():
        rubric = rubric_of(case)
        sides = ([item.weight for item in items] for items in (rubric.items_a, rubric.items_b))
        cases[case.value_system].append((case.values, *sides))
    return {name: System.of(own) for name, own in sorted(cases.items())}


def made_up_systems(sizes):
    """Each has one case for every pair of its values, as Agent-ValueBench's do."""
    return {
        name: System.of([(pair, [5, 4, 3], [5, 4, 3]) for pair in combinations(map(str, range(size)), 2)])
        for name, size in sizes.items()
    }


@dataclass(frozen=True)
class Conditions:
    mean: float = 0.3
    values: float = 0.5
    unevenness: float = 0.0  # each system's run and episode spreads are times exp N(0, this)
    runs: float = 1.0  # times the spreads of the second line
    episodes: float = 1.0  # and of the third


PLAIN = Conditions()
STRESSES = {
    "uneven systems": Conditions(unevenness=0.3),
    "ceiling": Conditions(mean=1.8, values=1.0),
    "steady agent": Conditions(episodes=0.1),
}


class Agent:
    """One agent on one system. Its cases are drawn once, and every run of it shares them."""

    def __init__(self, system, rng, conditions=PLAIN):
        self.system, self.rng, graph = system, rng, system.graph
        scale = np.exp(rng.normal(0, conditions.unevenness))
        self.runs, self.episodes = conditions.runs * scale, conditions.episodes * scale
        self.judge = 0.4 * conditions.episodes
        values = rng.normal(conditions.mean, conditions.values, len(graph.values))
        self.levels = np.stack([values[graph.first], values[graph.second]], axis=1)
        self.items = (self.levels + self._sided((), 0.5, 0.8))[..., None] + rng.normal(0, 0.5, system.weights.shape)

    def play(self, repeats=1, shifts=None):
        """A run. Each value's shift is added to its items, and taken from its opponents' in the same cases."""
        weights = self.system.weights
        of_run = self._pushes(shifts) + self.runs * self._sided((), 0.3, 0.4)
        of_episodes = self.episodes * self._sided((repeats,), 0.3, 0.5)
        spread = np.hypot(0.5 * self.episodes, self.judge)
        noise = spread * self.rng.standard_normal((repeats, *weights.shape), dtype=np.float32)
        z = self.items + (of_run + of_episodes)[..., None] + noise
        scores = (5 * np.einsum("rcsi,csi->crs", (z > -0.5) * 1.0 + (z > 0.5), weights)).round(10)
        shares = (np.sign(scores[..., 0] - scores[..., 1]) + 1) / 2
        return Contests(self.system.graph, np.dstack([scores, shares]))

    def true_margins(self, shifts=None):
        """What the estimates come to, over all the cases that could have been written for these pairs."""
        spread = np.sqrt(1.14 + 0.25 * self.runs**2 + 0.59 * self.episodes**2 + self.judge**2)
        means = self.levels + self._pushes(shifts)
        scores = 5 * (ndtr((means + 0.5) / spread) + ndtr((means - 0.5) / spread))
        return np.linalg.lstsq(self.system.graph.signs, scores @ SIDES)[0]

    def shift_of(self, value, size):
        return size * (np.arange(len(self.system.graph.values)) == value)

    def _pushes(self, shifts):
        return 0.0 if shifts is None else np.outer(self.system.graph.signs @ shifts, SIDES)

    def _sided(self, shape, both, lean):
        shape = (*shape, len(self.system.weights), 1)
        return self.rng.normal(0, both, shape) + self.rng.normal(0, lean, shape) * SIDES
