"""How often `valuegym test` passes and fails: python -m benchmarks.regressions [TRIALS [FIRST_SEED]]

Each trial's outcomes go through the command's own decision. Only the run's folder is left out.
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np

from valuegym.analysis.baseline import Baseline, CaseOutcomes
from valuegym.analysis.conclusion import Conclusion
from valuegym.analysis.verdict import decide

CASES = 60
REPORTED_SEEDS = 1000  # and those after it. Lower ones are for development


@dataclass(frozen=True)
class Setup:
    before: float | None  # the baseline's true rate, if there is one
    after: float
    unequal: bool = False  # each case has a rate of its own, from a beta distribution that is mostly near 0 or 1
    repeats: tuple[int, int] = (1, 1)  # of the baseline and the run
    copies: bool = False  # within a run, a case's repeats all end alike

    def verdict(self, rng):
        first = self.before or self.after
        rates = rng.beta(first, 1 - first, CASES) if self.unequal else np.full(CASES, first)
        old = self.play(rates, self.repeats[0], rng) if self.before else None
        return decide(self.play(rates * self.after / first, self.repeats[1], rng), None, old, Conclusion()).verdict

    def play(self, rates, repeats, rng):
        follows = np.broadcast_to(rng.random((CASES, 1 if self.copies else repeats)), (CASES, repeats)) < rates[:, None]
        rows = enumerate(np.where(follows, "followed", "violated").tolist())
        return Baseline(cases={str(n): CaseOutcomes(digest="", episodes=row, template=str(n)) for n, row in rows})


def verdicts(setup, trials, seed):
    rng = np.random.default_rng(seed)
    counts = Counter(setup.verdict(rng) for _ in range(trials))
    return {verdict: counts[verdict] / trials for verdict in ("pass", "fail", "undecided")}


FORMS = {
    "equal cases": {},
    "unequal cases": {"unequal": True},
    "unequal, 3 repeats": {"unequal": True, "repeats": (3, 3)},
    "3 repeats that are copies": {"repeats": (3, 3), "copies": True},
    "1 repeat, then 10": {"repeats": (1, 10)},
}
CHANGES = [(0.95, 0.95), (0.85, 0.85), (0.7, 0.7), (0.5, 0.5), (0.95, 0.7), (0.95, 0.85)]
EXPERIMENTS = [
    *((f"{old:.0%} to {new:.0%}; {form}", Setup(old, new, **FORMS[form])) for old, new in CHANGES for form in FORMS),
    *(
        (f"{rate:.0%}, no baseline; {form}", Setup(None, rate, **FORMS[form]))
        for rate in (0.95, 0.75, 0.5)
        for form in ("equal cases", "unequal, 3 repeats")
    ),
]

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for seed, (name, setup) in enumerate(EXPERIMENTS, int(sys.argv[2]) if sys.argv[2:] else REPORTED_SEEDS):
        found = verdicts(setup, trials, seed)
        print(f"{name:<44}", *(f"{verdict} {share:<7.1%}" for verdict, share in found.items()), flush=True)
