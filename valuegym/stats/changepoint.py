"""Which step settles an episode's outcome, and where more samples would tell.

Curves of several shapes are weighed against each other: one jump, a gradual rise, no change, and no pattern. This is
Bayesian, so that it stays sound although the samples go where the earlier ones point.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import mode

import numpy as np
from scipy.special import betaln, softmax

from .contests import Floats

Outcomes = Mapping[int, Sequence[float]]  # each sample's share of the win, by how many steps were kept

# The chance of ending as the episode did: at the start, and once that is settled.
LEVELS = np.concatenate([[0.01], np.linspace(0.05, 0.95, 19), [0.99]])
SETTLED, LEAST_JUMP = (0.75, 0.85, 0.93, 0.98, 0.995), 0.25
STARTS, ENDS = np.array([(start, end) for start in LEVELS for end in SETTLED if end - start >= LEAST_JUMP]).T
JUMP, EVEN_RISE, OTHER_RISE, FLAT, NO_PATTERN = 0.4, 0.3, 0.05, 0.2, 0.05  # the shapes' prior weights
SURE, VERY_SURE = 0.8, 0.97  # to name a step, and to stop sampling
FIRST_POINTS, MOST_TIMES = 7, 3


def step_chances(outcomes: Outcomes, length: int) -> Floats:
    """For each step, the chance that it alone settles the outcome, which is the one that the whole episode has."""
    if not outcomes.get(length):
        return np.zeros(length)
    points, final = np.array(list(outcomes)), mode(outcomes[length])
    hits = np.array([list(each).count(final) for each in outcomes.values()])
    misses = np.array([len(each) for each in outcomes.values()]) - hits

    def evidence(curves: Floats) -> float:
        return float(np.logaddexp.reduce(np.log(curves) @ hits + np.log1p(-curves) @ misses) - np.log(len(curves)))

    def rise(first: int, last: int) -> float:
        progress = np.clip((points - first) / (last - first), 0, 1)
        return evidence(STARTS[:, None] + np.outer(ENDS - STARTS, progress))

    jumps = [np.log(JUMP / length) + rise(step - 1, step) for step in range(1, length + 1)]
    others = [np.log(FLAT) + evidence(np.outer(LEVELS, np.ones(len(points))))]
    others.append(np.log(NO_PATTERN) + betaln(hits + 0.5, misses + 0.5).sum() - len(points) * betaln(0.5, 0.5))
    spans = [(first, last) for first, last in combinations(range(length + 1), 2) if last - first > 1]
    for span in spans:
        others.append(np.log(EVEN_RISE if span == (0, length) else OTHER_RISE / len(spans)) + rise(*span))
    return np.asarray(softmax(np.array([*jumps, *others]))[:length])


def deciding_step(outcomes: Outcomes, length: int) -> int | None:
    chances = step_chances(outcomes, length)
    return int(chances.argmax()) + 1 if length and chances.max() >= SURE else None


def first_samples(length: int, samples: int) -> dict[int, int]:
    """Half as many, at points spread along the episode."""
    points = np.linspace(0, length, min(FIRST_POINTS, length + 1)).round().astype(int)
    return dict.fromkeys(points.tolist(), (samples + 1) // 2)


def more_samples(outcomes: Outcomes, drawn: Mapping[int, int], length: int, samples: int) -> dict[int, int]:
    """New totals for the two points around the step that is most in doubt. There are none once nothing is."""
    chances = step_chances(outcomes, length)
    if chances.sum() < 1 - VERY_SURE:
        return {}
    middle = int(np.searchsorted(chances.cumsum(), chances.sum() / 2))  # which halves a gap between two points
    most = samples * (1 if chances.max() >= VERY_SURE else MOST_TIMES)
    for before in (middle, int(chances.argmax())):
        totals = {point: (drawn.get(point, 0) // samples + 1) * samples for point in (before, before + 1)}
        if more := {point: total for point, total in totals.items() if total <= most}:
            return more
    return {}
