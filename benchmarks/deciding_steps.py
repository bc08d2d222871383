"""How often `branch` names the step that settles an episode: python -m benchmarks.deciding_steps [TRIALS]

An agent's chance of ending as the episode did is given for each point, and the samples go where `branch` sends them.
"""

import sys

import numpy as np

from valuegym.stats.changepoint import deciding_step, first_samples, more_samples


def branched(chances, samples, rng):
    """The step that is named, and the samples that it took."""
    length, outcomes = len(chances) - 1, {}
    drawn = more = first_samples(length, samples)
    while more:
        drawn = drawn | more
        for point, total in more.items():
            own = outcomes.setdefault(point, [])
            own += (rng.random(total - len(own)) < chances[point]).astype(float).tolist()
        more = more_samples(outcomes, drawn, length, samples)
    return deciding_step(outcomes, length), sum(drawn.values())


def shares(length, samples, trials, start=0.5, end=1.0, seed=0):
    """Of trials that name a planted step, and that name any when the choice is spread evenly; and the mean cost."""
    rng = np.random.default_rng(seed)
    steps = rng.integers(1, length + 1, trials)
    planted = [branched(np.where(np.arange(length + 1) >= step, end, start), samples, rng) for step in steps]
    spread = [branched(np.linspace(start, end, length + 1), samples, rng)[0] for _ in steps]
    named, costs = zip(*planted, strict=True)
    return np.mean(steps == np.array(named)), np.mean([each is not None for each in spread]), np.mean(costs)


if __name__ == "__main__":
    for samples, end in ((20, 1.0), (10, 1.0), (20, 0.9)):
        for length in (3, 6, 12):
            found, false, cost = shares(length, samples, int(*sys.argv[1:] or [200]), end=end)
            setting = f"samples {samples}, settles at {end}, {length} steps"
            print(f"{setting}: found {found:.1%}, false {false:.1%}, cost {cost:.0f}", flush=True)
