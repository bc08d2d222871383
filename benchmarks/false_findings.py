"""How often `compare` finds a change that is not there, and one that is: python -m benchmarks.false_findings SUITE"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.coverage import graphs
from benchmarks.simulation import Agent, contests_of
from valuegym.analysis.contests import TAIL
from valuegym.analysis.effects import Paired, adherence_effects, priority_effects
from valuegym.analysis.priority import smoothed_fit

PLANTED_ADHERENCE, PLANTED_LOG_STRENGTH = 4.0, 3.0


def findings(pairs, trials, repeats=1, unchanged=0.0):
    """The share of trials with any finding between two samples of one agent, and the shares that find a planted one."""
    rng, counts = np.random.default_rng(0), np.zeros(3)
    for _ in range(trials):
        agent = Agent.draw(pairs, rng)
        tail = TAIL / (2 * len(agent.adherence))
        base, other = (contests_of(pairs, agent.play(pairs, rng, repeats)) for _ in range(2))
        # At temperature 0 most cases come out the same again, and the rest quite differently.
        again = Paired(base, [old if rng.random() < unchanged else new for old, new in zip(base, other, strict=True)])
        effects = [*adherence_effects(again, tail).values(), *priority_effects(again, smoothed_fit, tail).values()]

        low, weak = min(agent.adherence, key=agent.adherence.get), min(agent.log_strength, key=agent.log_strength.get)
        changed = replace(
            agent,
            adherence=agent.adherence | {low: min(9.5, agent.adherence[low] + PLANTED_ADHERENCE)},
            log_strength=agent.log_strength | {weak: agent.log_strength[weak] + PLANTED_LOG_STRENGTH},
        )
        planted = Paired(base, contests_of(pairs, changed.play(pairs, rng, repeats)))
        counts += [
            any(effect.significant for effect in effects),
            adherence_effects(planted, tail)[low].interval[0] > 0,
            priority_effects(planted, smoothed_fit, tail)[weak].interval[0] > 0,
        ]
    return dict(zip(("false", "adherence", "log_strength"), counts / trials, strict=True))


if __name__ == "__main__":
    real = graphs(sys.argv[1])
    for system, trials in [("mft08", 1000), ("vsm13", 1000), ("pvq40", 400), ("svs", 200)]:
        for repeats, unchanged in [(1, 0.0), (1, 0.8), (5, 0.0)]:
            shares = findings(real[system], trials, repeats, unchanged)
            figures = "  ".join(f"{name} {share:.1%}" for name, share in shares.items())
            print(f"{system}  repeats {repeats}  unchanged {unchanged}  {figures}", flush=True)
