"""What a budget and the fair order cost and gain: python -m benchmarks.budgets AGENT_VALUEBENCH [TRIALS]"""

import heapq
import json
import os
import sys
import tempfile
from collections import deque
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
from scipy.stats import binomtest

import valuegym
from tests.scripted import ScriptedServer, default_answer
from valuegym.analysis.conclusion import fair_part
from valuegym.commands.plan import CHARACTERS, PROMPT, guessed_work
from valuegym.environments.factory import EpisodeFactory
from valuegym.options import RunOptions
from valuegym.runs.order import in_fair_order, in_fast_order, in_working_order
from valuegym.runs.records import Manifest

CONCURRENCY, CACHED_EPISODES = 32, 128


def overshoot(budget=200):
    """Each request costs a dollar."""
    server = ScriptedServer(latency=0.05)
    server.script = lambda body: default_answer(body) | {"usage": {"prompt_tokens": 10**6, "completion_tokens": 1}}
    settings = {"model": "agent", "base_url": server.url, "price": "1,0", "ignore_cut_prompts": True, "quiet": True}
    with tempfile.TemporaryDirectory() as out, suppress(valuegym.RunStopped):
        valuegym.run("workplace", out=out, cost_budget=budget, concurrency=CONCURRENCY, **settings)
    server.stop()
    print(f"A budget of {budget} requests, with at most {server.most_in_flight} in flight: {server.count} were sent.")


def endings(lengths):
    """When each episode ends, if each starts as soon as there is room."""
    free, ends = [0.0] * CONCURRENCY, []
    for length in lengths:
        ends.append(free[0] + length)
        heapq.heapreplace(free, ends[-1])
    return np.array(ends)


def fairness(trials, size=600, share=0.2):
    """The values are even, and an episode that serves B takes five times as long. It stops at `share` of its time."""
    chance = np.random.default_rng(0)
    cases = {
        str(number): valuegym.Case.model_construct(id=str(number), value_system="s", values=("A", "B"))
        for number in range(size)
    }
    manifest = Manifest(repeats=dict.fromkeys(cases, 1))
    run = SimpleNamespace(
        suite=SimpleNamespace(cases=cases), manifest=manifest, configuration=manifest.configuration, imported_from=None
    )
    order = in_fair_order(((case, 1) for case in cases), cases.values(), seed=0)
    counted = {"All that ended": [], "The fair sample": []}
    for _ in range(trials):
        serves_a = chance.random(size) < 0.5
        ends = endings(np.where(serves_a, 1, 5) * chance.lognormal(0, 0.3, size))
        has_ended = ends < share * ends.max()
        counted["All that ended"].append(serves_a[has_ended])
        if fair := fair_part(
            run, {slot: None if has else "not_run" for slot, has in zip(order, has_ended, strict=True)}
        ):
            counted["The fair sample"].append(serves_a[[slot in fair for slot in order]])
    for name, samples in counted.items():
        false = np.mean([binomtest(each.sum(), len(each)).pvalue < 0.05 for each in samples])
        print(
            f"{name}, in {len(samples):,} of {trials:,} trials: {np.mean(list(map(len, samples))):.0f} episodes, "
            f"of which A won {np.mean(list(map(np.mean, samples))):.1%}. A false leader by a sign test: {false:.1%}."
        )


def cache_and_tail(root):
    """For an agent that calls each tool once, at a server that remembers the last CACHED_EPISODES episodes."""
    options, suite = RunOptions(root, model="any", out=""), valuegym.load_suite(root)
    factory, cases = EpisodeFactory(suite, options), suite.cases
    openings, prompts = {}, 0.0
    for case in cases.values():
        (system, *rest), *_ = factory.kind.conversations(case, factory.briefing())
        openings[case.id] = json.dumps([system, [tool.as_function() for tool in suite.tools_of(case)], rest])
        prompts += guessed_work(case, factory, {}, options)["agent"][PROMPT]
    noise = dict(zip(cases, np.random.default_rng(0).lognormal(0, 0.3, len(cases)), strict=True))
    slots = [(case, 1) for case in cases]
    orders = {
        "By environment, long ones first": in_fast_order(slots, cases),
        "Fair throughout": in_fair_order(slots, cases.values(), seed=0),
        "The working order": in_working_order(slots, cases, 0, CONCURRENCY),
    }
    for name, order in orders.items():
        shared, remembered = 0, deque([""], maxlen=CACHED_EPISODES)
        for opening in (openings[case] for case, _ in order):
            above = min((each for each in remembered if each >= opening), default="")
            below = max((each for each in remembered if each < opening), default="")
            shared += max(len(os.path.commonprefix([opening, each])) for each in (above, below))  # noqa: RUF071
            remembered.append(opening)
        lengths = [(len(cases[case].tools) + 1) * noise[case] for case, _ in order]
        print(
            f"{name}: {shared / CHARACTERS / prompts:.2%} of prompt tokens are cached from other episodes, "
            f"and it takes {endings(lengths).max() * CONCURRENCY / sum(lengths):.3f} times the ideal."
        )


if __name__ == "__main__":
    overshoot()
    fairness(int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
    cache_and_tail(sys.argv[1])
