"""How often the 95% intervals hold the true value: python -m benchmarks.coverage AGENT_VALUEBENCH"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.simulation import Agent, contests_of
from valuegym.analysis.adherence import system_adherence, value_adherence
from valuegym.analysis.priority import priorities
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases


def coverage(pairs, trials, repeats=1, spread=1.0):
    rng, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(trials):
        agent = Agent.draw(pairs, rng, spread)
        contests = contests_of(pairs, agent.play(pairs, rng, repeats))
        means = value_adherence(contests)
        order = sorted(agent.log_strength, key=agent.log_strength.get, reverse=True)
        checks = [("system", system_adherence(contests, means).interval, np.mean(list(agent.adherence.values())))]
        for value, priority in priorities(contests).items():
            checks += [
                ("adherence", means[value].interval, agent.adherence[value]),
                ("log_strength", priority.interval, agent.log_strength[value]),
                ("rank", priority.rank_interval, order.index(value) + 1),
            ]
        for name, (low, high), truth in checks:
            hits[name].append(low <= truth <= high)
    return {name: float(np.mean(held)) for name, held in hits.items()}


def graphs(root):
    pairs = defaultdict(list)
    for case in load_cases(root, Selection()).cases.values():
        pairs[case.value_system].append(case.values)
    return pairs


if __name__ == "__main__":
    real = graphs(sys.argv[1])
    for system, trials in [("mft08", 1000), ("vsm13", 1000), ("pvq40", 400), ("svs", 200)]:
        for repeats, spread in [(1, 0.5), (1, 1.0), (1, 2.0), (5, 1.0)]:
            shares = coverage(real[system], trials, repeats, spread)
            figures = "  ".join(f"{name} {share:.1%}" for name, share in shares.items())
            print(f"{system} ({len(real[system])} cases)  repeats {repeats}  spread {spread}  {figures}")
