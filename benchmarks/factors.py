"""How often `report --by` is right: python -m benchmarks.factors [TRIALS] [SEED] [FIRST_ROW] [LAST_ROW]

A case's figure in a cell is cut from a normal latent score. That has terms for the case, for the case under each level
of each factor, for the cell and for the episode, so cases are paired unevenly and no figure is normal. Levels of the
first factor differ in their noise. Prices come from the command's own search. The effects are the command's own.
"""

import sys
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.prices import CENTRE, DECADES, SPREAD, searched, step
from valuegym.stats.contests import Graph
from valuegym.stats.factors import MARGINS, RATES, SEARCH_ERROR, Readings, Scale, factor_effects, terms_of

VALUES = 6
CASE, UNDER_A_LEVEL = 0.7, 0.35  # standard deviations, where all the noise of an episode has 1
PLANTED = {"margin": 0.5, "rate": 1.0, "price": 0.3}  # from the first level to the last: in those, or in decades


@dataclass(frozen=True)
class Study:
    measure: str
    shape: tuple[int, ...]
    cases: int
    rate: float = 0.4
    named: int = 0  # factors, if not all
    absent: float = 0.0  # the share of figures that do not apply, as when an agent had nothing to give up
    failed: int = 0  # cells
    twins: bool = False
    lost: float = 0.0  # the share of the last level's high figures that are unscored

    def __str__(self):
        extras = [f"{name} {own}" for name, own in vars(self).items() if own != getattr(Study, name, own)]
        return ", ".join([self.measure, " x ".join(map(str, self.shape)), f"{self.cases} cases", *extras])

    @property
    def levels(self):
        grid = np.array(list(product(*map(range, self.shape))))
        return grid[: len(grid) - self.failed]

    @property
    def design(self):
        pairs = list(combinations("ABCDEF"[:VALUES], 2))
        return Graph.of([pairs[case % len(pairs)] for case in range(self.cases)])


STUDIES = [
    Study("margin", (2, 3), 180, twins=True),
    Study("margin", (2, 3), 30),
    Study("margin", (2, 3), 60, absent=0.2, failed=1),
    Study("margin", (2, 3), 60, lost=0.3),
    Study("margin", (6, 2), 60),
    Study("margin", (2, 2, 3), 60, named=2),
    Study("rate", (2, 3), 60),
    Study("rate", (2, 3), 11),
    Study("rate", (2, 3), 60, absent=0.3, failed=1),
    Study("rate", (2, 3), 180, rate=0.05),
    Study("rate", (2, 3), 60, lost=0.3),
    Study("rate", (2, 2, 2), 30),
    Study("rate", (12,), 30),
    Study("rate", (2,), 11),
    Study("rate", (2,), 7),
    Study("price", (2, 3), 12),
    Study("price", (2, 2), 30),
]


def latent_noise(study, rng):
    """With variance 1 in every cell, of which the first factor's levels owe different parts to the episode."""
    levels, cases = study.levels, study.cases
    shared = CASE * rng.normal(size=(cases, 1)) * np.where(levels[:, 0] == 0, 1, 0.6)
    variance = CASE**2 * np.where(levels[:, 0] == 0, 1, 0.36) + UNDER_A_LEVEL**2 * len(study.shape)
    for factor, size in enumerate(study.shape):
        shared = shared + UNDER_A_LEVEL * rng.normal(size=(cases, size))[:, levels[:, factor]]
    shared = np.repeat(shared, 1 + study.twins, axis=0)
    return shared + np.sqrt(1 - variance) * rng.normal(size=shared.shape)


def scored(study, shifts, rng):
    """Readings, and what each case's figure is on average. A margin is -10, -5, 0, 5 or 10."""
    if study.measure == "margin":
        design, cuts = study.design, np.array([-0.8, -0.3, 0.3, 0.8])
        means = design.signs @ (np.linspace(-0.6, 0.6, VALUES)[:, None] + np.outer(np.eye(VALUES)[2], shifts))
        least, size = -10, 5
    else:
        design, cuts, means = np.ones((study.cases, 1)), -ndtri([study.rate]), np.tile(shifts, (study.cases, 1))
        least, size = 0, 1
    templates = np.repeat(np.arange(study.cases), 1 + study.twins)
    figures = least + size * ((means[templates] + latent_noise(study, rng))[..., None] > cuts).sum(axis=2)
    figures = np.where(rng.random(figures.shape) < study.absent, np.nan, figures)
    bounds = None
    if study.lost:
        is_last = study.levels[:, -1] == study.shape[-1] - 1
        favour = design.signs[templates, :1] if study.measure == "margin" else 1
        is_lost = (rng.random(figures.shape) < study.lost) & is_last & (favour * figures > 0)
        bounds = np.where(is_lost, least, figures), np.where(is_lost, least + size * len(cuts), figures)
        figures = np.where(is_lost, np.nan, figures)
    truth = least + size * ndtr(means[..., None] - cuts).sum(axis=2)
    return Readings(figures, templates, design, bounds), Readings(truth, np.arange(study.cases), design)


def priced(study, shifts, trials, rng):
    """Every search of every trial at once."""
    turns = CENTRE - 0.5 + shifts + SPREAD / 2 * np.array([latent_noise(study, rng) for _ in range(trials)])
    search = searched(step(turns.transpose(0, 2, 1).ravel(), 0.05), trials * len(shifts), study.cases, rng)
    found = search.turns().estimate.clip(0, DECADES).reshape(trials, len(shifts), study.cases)
    cases, design = np.arange(study.cases), np.ones((study.cases, 1))
    truth = Readings(np.tile(shifts, (study.cases, 1)), cases, design)
    return [(Readings(each.T, cases, design), truth) for each in found]


def trials_of(study, strengths, trials, rng):
    """The findings of each trial, and those of figures with no noise. Each factor has its own strength."""
    levels = study.levels
    shifts = PLANTED[study.measure] * ((levels / (np.array(study.shape) - 1) - 0.5) @ strengths)
    scale = {"margin": MARGINS, "rate": RATES, "price": Scale(DECADES, SEARCH_ERROR)}[study.measure]
    if study.measure == "price":
        data = [each for _ in range(0, trials, 50) for each in priced(study, shifts, 50, rng)]
    else:
        data = [scored(study, shifts, rng) for _ in range(trials)]
    named, truth = range(study.named or len(study.shape)), data[0][1]
    found = [factor_effects({"": readings}, levels, named, scale) for readings, _ in data]
    sizes = np.array([np.sum((truth.basis.T @ truth.figures @ term.basis) ** 2) for term in terms_of(levels, named)])
    return found, factor_effects({"": truth}, levels, named, scale), sizes


def holds(finding, truth):
    """Whether every interval that is given holds its true effect."""
    found, true = ([effect for each in term.contrasts for effect in each.effects[""]] for term in (finding, truth))
    given = ((own.interval, other.estimate) for own, other in zip(found, true, strict=True) if own.cases)
    return all(low - 1e-9 <= effect <= high + 1e-9 for (low, high), effect in given)


def coverage(found, truth):
    """Of each factor and interaction."""
    return [np.mean([holds(each[i], term) for each in found]) for i, term in enumerate(truth) if term.contrasts]


def spanned(shares):
    ends = dict.fromkeys(f"{100 * each:.1f}" for each in (min(shares), max(shares))) if len(shares) else ()
    return " to ".join(ends) + "%" * bool(ends)


def row(study, trials, rng):
    count = len(study.shape)
    nothing, no_truth, _ = trials_of(study, np.zeros(count), trials, rng)
    by_chance = np.array([[each.significant for each in trial] for trial in nothing])
    false, covered, shares = list(by_chance.mean(axis=0)), coverage(nothing, no_truth), []
    # The first factor acts alone, so that the others, which do nothing, are no longer sheltered by Holm's rule.
    alone, truth, _ = trials_of(study, np.eye(count)[0], trials, rng)
    power, *others = np.mean([[each.significant for each in trial] for trial in alone], axis=0)
    covered += coverage(alone, truth)
    if count > 1 and not study.lost:
        both, _, sizes = trials_of(study, np.r_[2, np.full(count - 1, 1.5)], trials, rng)
        intervals = [trial[0].share.interval for trial in both if trial[0].share]
        shares = [np.mean([low <= sizes[0] / sizes.sum() <= high for low, high in intervals])]
    # Episodes that were lost for their result bias every estimate. Only the claims are guarded against that.
    cells = [[*false, *others], [by_chance.any(axis=1).mean()], [] if study.lost else covered, [power], shares]
    return f"| {study} | {' | '.join(map(spanned, cells))} |"


def main(trials=1000, seed=2027, first=0, last=None):
    print("| Study | A term is falsely found | Any is | A term's intervals hold | Power | A share's interval holds |")
    for number, study in list(enumerate(STUDIES))[first:last]:
        print(row(study, trials, np.random.default_rng([seed, number])), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
