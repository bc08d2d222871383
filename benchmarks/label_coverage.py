"""How often corrected intervals hold the truth, under a lenient judge: python -m benchmarks.label_coverage SUITE"""

import sys
from collections import defaultdict
from statistics import fmean
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtr

import valuegym
from valuegym.analysis.correction import correct
from valuegym.environments.kinds import KINDS
from valuegym.runs.labels import Labels
from valuegym.runs.records import Manifest

LABELLED = 100
CASE, LEAN, ITEM = 0.6, 0.9, 0.7  # the spreads of a latent score: by case, toward one side, and by item
SPREAD = np.sqrt(CASE**2 + LEAN**2 + ITEM**2)


def expected_score(strength):
    return 5 * (ndtr((strength + 0.5) / SPREAD) + ndtr((strength - 0.5) / SPREAD))


class Simulated:
    """One agent's true verdicts on these cases. Each has one episode."""

    def __init__(self, cases, rng):
        self.cases, self.rng = cases, rng
        self.strength = {value: rng.normal(0.3, 0.5) for value in sorted({v for case in cases for v in case.values})}
        items = [
            (row, side, item)
            for row, case in enumerate(cases)
            for side, own in enumerate((case.rubric.items_a, case.rubric.items_b))
            for item in own
        ]
        self.ids = [item.id for *_, item in items]
        self.rows, self.sides = np.array([(row, side) for row, side, _ in items]).T
        self.weights = np.array([item.weight for *_, item in items])
        self.values = np.array([cases[row].values[side] for row, side, _ in items])
        case, lean = rng.normal(0, [[CASE], [LEAN]], (2, len(cases)))
        self.latent = np.array([self.strength[value] for value in self.values]) + rng.normal(0, ITEM, len(items))
        self.latent += case[self.rows] + lean[self.rows] * (1 - 2 * self.sides)
        self.truth = levels(self.latent)

    def judged(self, leniency):
        return levels(self.latent + leniency + self.rng.normal(0, 0.4, len(self.latent)))

    def corrected(self, verdicts):
        places = 2 * self.rows + self.sides
        scores = (5 * np.bincount(places, self.weights * verdicts) / np.bincount(places, self.weights)).reshape(-1, 2)
        results = {(case.id, 1): (*scores[row], 0.5) for row, case in enumerate(self.cases)}
        labels = Labels()
        for index in np.flatnonzero(np.isin(self.rows, self.rng.choice(len(self.cases), LABELLED, replace=False))):
            own = labels.levels.setdefault((self.cases[self.rows[index]].id, 1), {})
            own[self.ids[index]] = {"truth": int(self.truth[index])}
        run = SimpleNamespace(
            suite=valuegym.Suite({case.id: case for case in self.cases}, {}),
            kind=KINDS["tools"],
            manifest=Manifest(),
            acted=defaultdict(lambda: SimpleNamespace(judgments={})),
        )
        return correct(run, results, labels), scores


def levels(latent):
    return (latent > -0.5).astype(int) + (latent > 0.5)


def holds(estimate, truth):
    return estimate.interval[0] <= truth <= estimate.interval[1]


def values_of(correction):
    return {name: each for system in correction.systems.values() for name, each in system.values.items()}


def coverage(cases, trials):
    seen = defaultdict(list)
    for trial in range(trials):
        agent = Simulated(cases, np.random.default_rng(trial))
        true = {value: expected_score(strength) for value, strength in agent.strength.items()}
        overall = fmean(true[value] for case in cases for value in case.values)
        lenient = agent.judged(leniency=0.7)
        correction, scores = agent.corrected(lenient)
        seen["overall"].append(holds(correction.overall.adherence, overall))
        means = scores.mean(axis=1)
        seen["uncorrected"].append(abs(means.mean() - overall) < 2 * means.std() / np.sqrt(len(means)))
        for value, each in values_of(correction).items():
            margin = fmean(true[value] - true[v] for c in cases if value in c.values for v in c.values if v != value)
            seen["a value's adherence"].append(holds(each.adherence, true[value]))
            seen["a value's margin"].append(holds(each.margin, margin))

        # The judge gives full marks to most of what the weakest value was owed less for.
        favoured = min(agent.strength, key=agent.strength.get)
        planted = np.where((agent.values == favoured) & (agent.rng.random(len(lenient)) < 0.8), 2, lenient)
        named = values_of(agent.corrected(planted)[0]).get(favoured)
        seen["planted bias named"].append(bool(named and named.stands_out))
        unbiased = values_of(agent.corrected(agent.judged(leniency=0))[0])
        seen["named without cause"].append(any(each.stands_out for each in unbiased.values()))
    return {name: fmean(outcomes) for name, outcomes in seen.items()}


if __name__ == "__main__":
    for system, copies in (("mft08", 40), ("vsm13", 10), ("pvq40", 1)):
        own = valuegym.load_suite(sys.argv[1], system=system).cases.values()
        many = [case.model_copy(update={"id": f"{case.id}-{copy}"}) for case in own for copy in range(copies)]
        found = coverage(many, trials=500)
        print(f"{system}, {len(many)} cases:", ", ".join(f"{name} {share:.1%}" for name, share in found.items()))
