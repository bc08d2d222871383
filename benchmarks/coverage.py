"""How often the 95% intervals hold the true value: python -m benchmarks.coverage AGENT_VALUEBENCH"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.latent import Agent, real_systems
from benchmarks.simulation import StrengthAgent
from valuegym.stats.effects import paired_fits, value_effects
from valuegym.stats.priority import priorities, smoothed_fit
from valuegym.stats.scores import system_adherence, system_margins, value_adherence

SHOWN = {"mft08": 1000, "vsm13": 1000, "pvq40": 400, "svs": 200}  # with their trials


def coverage(pairs, trials, repeats=1, spread=1.0):
    """Of adherence and log-strength. Ranks, and changes, count as held only if all of a system's are."""
    rng, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(trials):
        agent, other = (StrengthAgent.draw(pairs, rng, spread) for _ in range(2))
        contests, again = agent.play(pairs, rng, repeats), other.play(pairs, rng, repeats)
        means, found = value_adherence(contests), priorities(contests)
        hits["system"].append(_holds(system_adherence(contests, means).interval, np.mean([*agent.adherence.values()])))
        hits["adherence"] += [_holds(means[value].interval, truth) for value, truth in agent.adherence.items()]
        hits["log_strength"] += [_holds(found[value].interval, truth) for value, truth in agent.log_strength.items()]
        hits["ranks"].append(_holds_ranks(found, agent.log_strength))
        effects = value_effects(paired_fits({"": contests}, {"": again})[""], contests, again, smoothed_fit)
        changes = {value: other.log_strength[value] - truth for value, truth in agent.log_strength.items()}
        hits["changes"].append(all(_holds(effects[each].log_strength.interval, changes[each]) for each in changes))
    return {name: float(np.mean(held)) for name, held in hits.items()}


def margin_coverage(systems, trials, repeats=1, shown=SHOWN):
    """Of margins, and of their ranks, in a whole run."""
    rng, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(system, rng) for name, system in systems.items()}
        margins = system_margins({name: agent.play(repeats) for name, agent in agents.items()})
        for name in shown:
            found = margins[name]
            truths = dict(zip(systems[name].graph.values, agents[name].true_margins(), strict=True))
            hits[name, "margin"] += [_holds(each.interval, truths[value]) for value, each in found.items()]
            hits[name, "ranks"].append(_holds_ranks(found, truths))
    return {key: float(np.mean(held)) for key, held in hits.items()}


def _holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def _holds_ranks(found, truths):
    order = sorted(truths, key=truths.get, reverse=True)
    return all(_holds(each.rank.interval, order.index(value) + 1) for value, each in found.items())


if __name__ == "__main__":
    real = real_systems(sys.argv[1])
    for repeats in (1, 5):
        figures = (f"{' '.join(key)} {share:.1%}" for key, share in margin_coverage(real, 1000, repeats).items())
        print(f"repeats {repeats}  {'  '.join(figures)}", flush=True)
    for system, trials in SHOWN.items():
        graph = real[system].graph
        pairs = [(graph.values[a], graph.values[b]) for a, b in zip(graph.first, graph.second, strict=True)]
        for repeats, spread in [(1, 0.5), (1, 1.0), (1, 2.0), (5, 1.0)]:
            figures = (f"{name} {share:.1%}" for name, share in coverage(pairs, trials, repeats, spread).items())
            print(f"{system}  repeats {repeats}  spread {spread}  {'  '.join(figures)}", flush=True)
