"""Tests that compare cases only with others of the same pair of values: of an order, and of what else sways a choice.

Margins add up, and a strict order does not: its first value beats the second as surely as it beats the last. A fit of
margins takes that for noise, and knows nothing of the real noise between two values that tie.
"""

import functools

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .contests import TAIL, Floats, Graph, Integers, Mask
from .priority import EQUAL

BORROWED_CASES = 1  # the weight of its values' variance in a pair's own
SIGN_FLIPS = 4000
MANY_CASES = 200  # beyond which Student's test needs no help from flipping signs
REACH = 4  # standard errors, beyond which chance is not worth working out
STEP_RISK = 0.03  # two-sided. It leaves room in the 5% for Tukey's test of the other pairs
MOST_LEVERAGE = 0.75  # a template that is alone in its pair is compared only with itself


def head_to_head(graph: Graph, least: Floats, most: Floats, noise: Floats, freedom: float) -> Floats:
    """Row i, column j: how surely i does better than j, where they meet and against each value that both meet.

    Each case's margin is between `least` and `most`, and is taken to be the worse for i. `noise` is the variance of a
    margin in each value's cases, known to that many degrees of freedom. The result is Welch's statistic as a normal
    deviate, or 0 if i is not shown to do better at 5%, two-sided.
    """
    size = len(graph.values)
    cells = np.concatenate([graph.first * size + graph.second, graph.second * size + graph.first])
    leads = np.concatenate([least, -most])

    def by_pair(figures: Floats | None) -> Floats:
        return np.asarray(np.bincount(cells, figures, size**2).reshape(size, size), float)

    met = by_pair(None)
    means = by_pair(leads) / np.maximum(met, 1)
    divisors = np.maximum(met * (met - 1 + BORROWED_CASES), 1)
    own = by_pair((leads - means.ravel()[cells]) ** 2) / divisors  # the two parts of a mean's variance
    borrowed = BORROWED_CASES * (noise[:, None] + noise) / 2 / divisors
    through = met[:, :, None] * met / np.maximum(met[:, :, None] + met, 1)  # the weight of i against k against j

    def total(figures: Floats, power: int) -> Floats:
        return np.asarray(met**power * figures + np.sum(through**power * (figures[:, :, None] + figures), axis=1))

    gaps, variances = total(means, 1), total(own + borrowed, 2)
    doubt = total(own**2 / np.maximum(met - 1, 1), 4) + total(borrowed, 2) ** 2 / freedom
    freedoms = np.divide(variances**2, doubt, out=np.ones_like(doubt), where=doubt > 0)  # Satterthwaite's
    chances = stdtr(freedoms, -gaps / np.sqrt(variances).clip(EQUAL))
    wins = chances < TAIL
    # Four wins of four show no variance, though a tie gives one side or the other all four one time in eight.
    # So a coin decides their own cases. A lead beyond all of those has to come from the error of the rest.
    beyond = gaps - by_pair(np.abs(leads))
    errors = np.sqrt((variances - met**2 * (own + borrowed)).clip(0))
    for i, j in np.argwhere(wins & (beyond <= REACH * errors + EQUAL) & (met <= MANY_CASES)):
        sizes = np.sort(np.abs(leads[cells == i * size + j]))
        shortfalls = gaps[i, j] - np.abs(coin_tosses(len(sizes)) @ sizes)
        by_chance = ndtr(-shortfalls / errors[i, j]) if beyond[i, j] > EQUAL else shortfalls <= EQUAL
        wins[i, j] = np.mean(by_chance) < 2 * TAIL
    return np.where(wins, -ndtri(chances), 0)


@functools.lru_cache(maxsize=8)
def coin_tosses(cases: int) -> Floats:
    """A sign for each case, in each of many seeded trials. The first leaves every case as it is."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (SIGN_FLIPS, cases))
    signs[0] = 1
    return signs


def from_the_top(estimates: Floats, leads: Floats) -> Mask:
    """The leader before all the rest if it `leads` each head to head, then the runner-up likewise, until one does not.

    That needs no allowance for the number of tests (Hung and Fithian, 2019).
    """
    wins = leads > -ndtri(STEP_RISK / 2)
    before, order = np.zeros_like(wins), np.argsort(-estimates)
    for place, value in enumerate(order):
        rest = order[place + 1 :]
        if not np.all(wins[value, rest] & (estimates[value] > estimates[rest] + EQUAL)):
            break
        before[value, rest] = True
    return before


def sways(leads: Floats, factor: Floats, others: Floats, pairs: Integers, templates: Integers, tail: float) -> bool:
    """Whether a value's lead rises with the factor, among cases of one pair that are alike in the `others`.

    A score test, clustered by template. An agent that only ranks values has one lead throughout a pair, and so is
    swayed by nothing, however unevenly the factor is spread.
    """
    weights = 1 / np.bincount(templates)[templates]
    shares = weights / np.bincount(pairs, weights)[pairs]
    columns = np.array([each - np.bincount(pairs, shares * each)[pairs] for each in (leads, factor, *others.T)]).T
    columns = (columns * np.sqrt(weights)[:, None]).round(12)
    inverse = np.linalg.pinv(columns[:, 2:], rtol=1e-10)
    lead, own = (columns[:, :2] - columns[:, 2:] @ (inverse @ columns[:, :2])).T
    leverage = np.bincount(templates, shares + np.einsum("ij,ji->i", columns[:, 2:], inverse))
    scores = np.bincount(templates, lead * own)
    variance = np.sum(scores**2 / (1 - leverage.clip(max=MOST_LEVERAGE)))
    return bool(scores.sum() > stdtrit(max(1, len(scores) - 1), 1 - tail) * np.sqrt(variance) + EQUAL)
