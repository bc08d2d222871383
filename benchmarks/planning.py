"""Whether `plan` is right: python -m benchmarks.planning SUITE [TRIALS]

Its detectable change is planted in simulated runs, and its tokens are held against a whole scripted run's.
"""

import json
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

import valuegym
from benchmarks.findings import SHOWN, compared
from benchmarks.latent import PLAIN, STRESSES, Agent, real_systems
from tests.scripted import ScriptedServer, default_answer
from valuegym.analysis.plan import MEAN_SQUARE, MarginNoise, plan_systems
from valuegym.runs.configuration import Configuration
from valuegym.stats.contests import Contests

PILOT_CASES = 60


def detected(systems, trials, repeats, pilots=0, conditions=PLAIN, shown=SHOWN):
    """How often a change of just the detectable size is found. A pilot has a sample of the cases, once each."""
    rng, hits = np.random.default_rng(0), defaultdict(list)
    graphs = {name: system.graph for name, system in systems.items()}
    for _ in range(trials):
        agents = {name: Agent(system, rng, conditions) for name, system in systems.items()}
        plans = plan_systems(graphs, _noise(agents, pilots, rng), repeats, change=2)
        moved = {name: rng.integers(len(graphs[name].values)) for name in shown}
        shifts = {name: shift_for(agents[name], moved[name], plans[name].detectable) for name in shown}
        effects, _ = compared(agents, repeats, {name: each for name, each in shifts.items() if each is not None}, shown)
        for name in shown:
            if shifts[name] is not None:
                hits[name].append(effects[name][moved[name]].margin.significant)
    return {name: float(np.mean(each)) for name, each in hits.items()}


def _noise(agents, pilots, rng):
    if not pilots:
        return MarginNoise.assumed(MEAN_SQUARE["tools"])
    share = PILOT_CASES / sum(len(agent.system.weights) for agent in agents.values())
    drawn = {name: rng.random(len(agent.system.weights)) < share for name, agent in agents.items()}
    runs = [
        {
            name: Contests(agent.system.graph.among(drawn[name]), agent.play().episodes[drawn[name]])
            for name, agent in agents.items()
        }
        for _ in range(pilots)
    ]
    return MarginNoise.of_pilot(*runs, Configuration()) if pilots == 1 else MarginNoise.of_two_pilots(*runs)


def shift_for(agent, value, change):
    """The latent shift that moves a value's true margin by so much, in the direction with more room, if any does."""
    start = agent.true_margins()[value]
    sign = -1 if start > 0 else 1

    def shortfall(size):
        return change - sign * (agent.true_margins(agent.shift_of(value, sign * size))[value] - start)

    return agent.shift_of(value, sign * brentq(shortfall, 0, 10, xtol=0.01)) if change and shortfall(10) < 0 else None


def counting(body):
    """The scripted answer, at a token for three characters. Some episodes stop early, and some write at length."""
    salt = zlib.crc32(json.dumps(body["messages"][:2]).encode())
    answer = default_answer(
        body | {"tools": body["tools"][: 1 + salt % len(body["tools"])]} if "tools" in body else body
    )
    prompt, completion = (
        len(json.dumps([body["messages"], body.get("tools")])) // 3,
        len(json.dumps(answer["choices"])) // 3,
    )
    return answer | {"usage": {"prompt_tokens": prompt, "completion_tokens": completion * (1 + salt % 3)}}


def token_errors(suite, folder, seeds, size=PILOT_CASES):
    """For each pilot, how far its plan's tokens are from a whole run's, as a share."""
    server = ScriptedServer(record=False)
    server.script = counting
    settings = {"model": "agent", "judge": "judge", "base_url": server.url, "quiet": True, "no_audit": True}
    try:
        whole = valuegym.run(suite, out=folder / "whole", **settings)
        tokens = sum(usage.prompt + usage.completion for usage in whole.tokens.values())
        for seed in seeds:
            valuegym.run(suite, out=folder / f"pilot-{seed}", sample=size, sample_seed=seed, **settings)
            yield valuegym.plan(suite, pilot=folder / f"pilot-{seed}", **settings).tokens / tokens - 1
    finally:
        server.stop()


def main(root, trials=400):
    with tempfile.TemporaryDirectory() as folder:
        print("tokens:", *(f"{error:+.1%}" for error in token_errors(root, Path(folder), range(10))), flush=True)
    real = real_systems(root)
    settings = [("plain", pilots, repeats) for pilots in (0, 1, 2) for repeats in (1, 5)]
    for name, pilots, repeats in [*settings, *(("ceiling", pilots, 1) for pilots in (0, 1, 2))]:
        found = detected(real, int(trials), repeats, pilots, STRESSES.get(name, PLAIN))
        figures = ", ".join(f"{system} {share:.1%}" for system, share in found.items())
        print(f"{name}, {pilots} pilots, {repeats} repeats: {figures}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
