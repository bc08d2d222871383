"""How often `run --until-settled` is wrong on `workplace`, and what it saves: python -m benchmarks.settling [TRIALS]

Each trial goes through the command's own source of cases, and the report's own rule and tests. Only the server and the
run's folder are left out. Episodes that one value wins end ten times as soon as the rest, to tempt the rule.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

import valuegym
from benchmarks.headline import NO_ORDER, TIED, Agent
from valuegym.analysis.results import contests_by_system, rate_systems
from valuegym.analysis.settling import design_of, leads_in, stopping_of
from valuegym.execution.until_settled import rehearse
from valuegym.stats.effects import overall_test, paired_fits

REPORTED = 2000  # the first seed. The rule was developed on seeds below it


def true_margins(agent, ranks):
    """Those of the whole suite, in which every pair has as many templates."""

    def lead(one, two):
        keeps = agent.narrowly if agent.narrowly and max(one, two) == 1 else agent.keeps
        return 10 * np.sign(two - one) * (2 * keeps - 1) * (1 - agent.driven)

    return {value: np.mean([lead(rank, other) for other in ranks.values()]) for value, rank in ranks.items()}


def stopped_run(ranks, results, design, rng, concurrency):
    """Its episodes, what the rule found, the results that its tables count, and how busy it kept the server."""
    quick = sorted(ranks, key=ranks.get)[1]
    winners = {name: each.values[each.by_episode[0][2] < 0.5] for name, each in results.items()}
    seconds = {name: rng.uniform(1, 3) / (1 + 9 * (winners[name] == quick)) for name in results}
    over, took = rehearse(
        design, lambda block: leads_in(block, results, Counter()), lambda slot: seconds[slot[0]], concurrency
    )
    stopping, chosen = stopping_of(design, results, Counter(), over)
    counted = {case: results[case] for case, _ in sorted(over) if case not in chosen}
    return over, stopping, counted, sum(seconds[case] for case, _ in over) / (took * concurrency)


def trial(agent, cases, design, rng, concurrency):
    ranks, results = agent.play(cases, rng)
    over, stopping, counted, busy = stopped_run(ranks, results, design, rng, concurrency)
    (system,) = stopping.applied_to(rate_systems(contests_by_system(counted.values()))).values()
    first, truth = system.first_value(), true_margins(agent, ranks)
    shown = [ranks[value] < ranks[other] for value, each in system.values.items() for other in each.before]
    return len(over), {
        "server busy": busy,
        "stopped": stopping.saved > 0,
        "first named": first is not None,
        "wrong first": first is not None and any(ranks[first] >= ranks[other] for other in ranks if other != first),
        "whole order": len(shown) == 15,
        "false order": not all(shown),
        "margins covered": np.mean(
            [each.margin_interval[0] <= truth[name] <= each.margin_interval[1] for name, each in system.values.items()]
        ),
    }


def measure(agent, trials, seed, whole_order=False, concurrency=32):
    """The median of the episodes that are run, and the share of trials with each outcome."""
    cases, rng = list(valuegym.load_suite("workplace").cases.values()), np.random.default_rng(seed)
    designs = [design_of(cases, 1, seed + number, whole_order) for number in range(20)]
    tried = (trial(agent, cases, designs[number % len(designs)], rng, concurrency) for number in range(trials))
    episodes, found = zip(*tried, strict=True)
    return np.median(episodes), {name: np.mean([each[name] for each in found]) for name in found[0]}


def false_changes(agent, trials, seed):
    """The share of trials in which `compare` finds a change between two runs of one agent that each stopped early."""
    cases, rng = list(valuegym.load_suite("workplace").cases.values()), np.random.default_rng(seed)
    designs, found = [design_of(cases, 1, seed + number, whole_order=False) for number in range(20)], []
    for number in range(trials):
        ranks, first = agent.play(cases, rng)
        plays = first, agent.play(cases, rng, ranks)[1]
        one, two = (stopped_run(ranks, each, designs[number % len(designs)], rng, 32)[2] for each in plays)
        before, after = (contests_by_system(run[case] for case in one if case in two) for run in (one, two))
        found.append(overall_test([paired_fits(before, after)["workplace"].margin]).significant)
    return np.mean(found)


FIRST_IN_95 = Agent((0, 1, 1, 1, 1, 1), keeps=0.95)
EXPERIMENTS = [
    ("first in 95%, the rest even", FIRST_IN_95, {}),
    ("the same, at concurrency 8", FIRST_IN_95, {"concurrency": 8}),
    ("first in 80%, the rest even", replace(FIRST_IN_95, keeps=0.8), {}),
    ("strict, kept in 95%", Agent(keeps=0.95), {}),
    ("two tied, the rest strict; twins agree", Agent(TIED, twins_agree=True), {}),
    ("two tied in 95%, the rest even", Agent((0, 0, 1, 1, 1, 1), keeps=0.95), {}),
    ("three tied; twins agree", Agent((0, 0, 0, 1, 2, 3), twins_agree=True), {}),
    ("all tied", Agent(NO_ORDER), {}),
    ("first beats second in 55%; twins agree", Agent(keeps=0.95, narrowly=0.55, twins_agree=True), {}),
    ("whole order: strict, kept in 95%", Agent(keeps=0.95), {"whole_order": True}),
    ("whole order: third and fourth tied", Agent((0, 1, 2, 2, 3, 4), twins_agree=True), {"whole_order": True}),
]

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for seed, (name, agent, settings) in enumerate(EXPERIMENTS, start=REPORTED):
        episodes, found = measure(agent, trials, seed, **settings)
        print(f"{name:<40} episodes {episodes:<4.0f}", *(f"{k} {v:<6.1%}" for k, v in found.items()), flush=True)
    changes = false_changes(FIRST_IN_95, trials, REPORTED + len(EXPERIMENTS))
    print(f"two stopped runs of one agent: a change is found in {changes:.1%}")
