"""Whether `plan` is right about rankings and factors: python -m benchmarks.forecasts [TRIALS]

Its chances are held against the trials of benchmarks.headline and benchmarks.settling, which play `workplace` case by
case. The effect that it calls detectable is planted in a grid of simulated runs.
"""

import sys
from dataclasses import replace

import numpy as np

import valuegym
from benchmarks.headline import ALL, NO_ORDER, STATED, Agent, design, orders
from benchmarks.latent import PLAIN, made_up_systems
from benchmarks.latent import Agent as LatentAgent
from benchmarks.planning import shift_for
from benchmarks.settling import FIRST_IN_95, measure
from valuegym.analysis.plan import MEAN_SQUARE, MarginNoise, plan_systems
from valuegym.analysis.results import contests_by_system
from valuegym.stats.contests import Graph
from valuegym.stats.factors import MARGINS, Readings, factor_effects
from valuegym.stats.forecast import Piloted, chances_of_order

SEED, PILOTS = 3000, 30
PILOTED = {
    "strict, kept in 95%": Agent(keeps=0.95),
    "strict, kept in 80%": Agent(keeps=0.8),
    "first in 80%, the rest even": replace(FIRST_IN_95, keeps=0.8),
    "no preference": Agent(NO_ORDER),
}


def stated(win_rate, trials):
    plan = valuegym.plan("workplace", win_rate=win_rate, until_settled=True).rankings["workplace"]
    found, (episodes, _) = (
        orders(Agent(keeps=win_rate), ALL, trials, SEED),
        measure(Agent(keeps=win_rate), trials, SEED),
    )
    return (
        f"first value {plan.first_value:.0%} for {found['first named']:.0%}, "
        f"whole order {plan.whole_order:.0%} for {found['whole order']:.0%}, "
        f"episodes until settled {plan.episodes_until_settled} for {episodes:.0f}"
    )


def piloted(agent, trials, pilots=PILOTS, seed=SEED):
    """The quartiles of what pilots of 60 cases foretell of a first value, and how often one is named."""
    rng, graph = np.random.default_rng(seed), Graph.of([case.values for case in STATED])
    played = (contests_by_system(agent.play(list(design(4)), rng)[1].values())["workplace"] for _ in range(pilots))
    told = [chances_of_order(graph, Piloted.of(pilot, graph.values))[0] for pilot in played]
    return np.percentile(told, [25, 50, 75]).round(2), orders(agent, ALL, trials, seed)["first named"]


def factor_found(shape, trials, seed=SEED):
    """How often the first factor's last level is marked, where it moves one value by just what is detectable."""
    rng, levels, (system,) = (
        np.random.default_rng(seed),
        np.argwhere(np.ones(shape)),
        made_up_systems({"a": 12}).values(),
    )
    noise = MarginNoise.assumed(MEAN_SQUARE["tools"]).over(len(levels) / shape[0])
    change, hits = plan_systems({"a": system.graph}, noise, 1, 2, among=shape[0] - 1)["a"].detectable, []
    for _ in range(trials):
        agent, value = LatentAgent(system, rng, PLAIN), rng.integers(12)
        if (shift := shift_for(agent, value, change)) is not None:
            cells = [agent.play(shifts=shift * (level == shape[0] - 1)).margins for level in levels[:, 0]]
            readings = Readings(np.transpose(cells), np.arange(len(cells[0])), system.graph)
            found = factor_effects({"a": readings}, levels, range(len(shape)), MARGINS)
            hits.append(found[0].contrasts[-1].effects["a"][value].significant)
    return np.mean(hits)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 400
    for win_rate in (0.95, 0.9, 0.8):
        print(f"--win-rate {win_rate}: {stated(win_rate, trials)}", flush=True)
    for name, agent in PILOTED.items():
        print("a pilot, {}: first value {} for {:.0%}".format(name, *piloted(agent, trials)), flush=True)
    for shape in ((2, 3), (3, 2), (6, 2)):
        print(f"a factor of {shape[0]} levels, by one of {shape[1]}: found in {factor_found(shape, trials):.0%}")
