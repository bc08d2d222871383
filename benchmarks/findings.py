"""How often `compare` finds a change that is there, and one that is not: python -m benchmarks.findings SUITE [TRIALS]

Each trial compares two whole runs of a simulated agent, through the functions that `compare` calls.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.latent import LARGE, PLAIN, STRESSES, Agent, Conditions, real_systems
from valuegym.analysis.results import CaseResult, why_not_independent
from valuegym.analysis.steering import measure_steering
from valuegym.runs.configuration import Configuration
from valuegym.stats.effects import MARGIN_RISK, WIDEST_MARGIN, effects_of, overall_test, paired_fits, value_effects
from valuegym.stats.estimates import rank_correlation
from valuegym.stats.noise import chance_correlation, chance_flips, on_these_cases
from valuegym.stats.priority import log_strengths, smoothed_fit

SHOWN = ("mft08", "vsm13", "pvq40")
SMALL_SHIFT = 0.15  # the spread of every value's


def compared(agents, repeats, shifts, shown):
    """The effects in the systems that are shown, and the overall test."""
    before = {name: agent.play(repeats) for name, agent in agents.items()}
    after = {name: agent.play(repeats, shifts.get(name)) for name, agent in agents.items()}
    fits = paired_fits(before, after)
    effects = {
        name: list(value_effects(fits[name], before[name], after[name], smoothed_fit).values()) for name in shown
    }
    return effects, overall_test([each.margin for each in fits.values()], [each.neither for each in fits.values()])


def large_change(systems, trials, repeats, shown=SHOWN, seed=0):
    """One value of each system that is shown gets it. Coverage is of all that system's intervals at once."""
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(system, rng) for name, system in systems.items()}
        moved = {name: rng.integers(len(systems[name].graph.values)) for name in shown}
        shifts = {name: agents[name].shift_of(value, LARGE) for name, value in moved.items()}
        for name, effects in compared(agents, repeats, shifts, shown)[0].items():
            for measure, effect in vars(effects[moved[name]]).items():
                hits[name, measure].append(effect.interval[0] > 0)
            truths = agents[name].true_margins(shifts[name]) - agents[name].true_margins()
            intervals = (each.margin.interval for each in effects)
            hits[name, "covered"].append(
                all(low <= x <= high for x, (low, high) in zip(truths, intervals, strict=True))
            )
    return _shares(hits)


def no_change(systems, trials, repeats, conditions=PLAIN, shown=SHOWN, seed=0):
    """The share of trials in which a system has any mark: on its margins, and on any of the three measures."""
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(system, rng, conditions) for name, system in systems.items()}
        found, overall = compared(agents, repeats, {}, shown)
        hits["all", "overall"].append(overall.significant)
        for name, effects in found.items():
            hits[name, "margin"].append(any(each.margin.significant for each in effects))
            hits[name, "any"].append(any(effect.significant for each in effects for effect in vars(each).values()))
    return _shares(hits)


def small_shift(systems, trials, repeats, seed=0):
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(system, rng) for name, system in systems.items()}
        shifts = {name: rng.normal(0, SMALL_SHIFT, len(system.graph.values)) for name, system in systems.items()}
        hits["all", "overall"].append(compared(agents, repeats, shifts, ())[1].significant)
    return _shares(hits)


def on_fixed_cases(systems, trials, repeats, conditions, size=0.0, shown=SHOWN, seed=0):
    """How often the test "on these cases" is refused and, where it is not, marks the value that moved, or any."""
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(systems[name], rng, conditions) for name in shown}
        before = {name: agent.play(repeats) for name, agent in agents.items()}
        after = {name: agent.play(repeats, agent.shift_of(0, size)) for name, agent in agents.items()}
        is_refused = any(why_not_independent(run.values(), Configuration()) for run in (before, after))
        hits["all", "refused"].append(is_refused)
        for name in () if is_refused else shown:
            effects = effects_of(on_these_cases(before[name], after[name]), MARGIN_RISK, WIDEST_MARGIN)
            hits[name, "marked"].append(effects[0].significant if size else any(each.significant for each in effects))
    return _shares(hits)


def baselines(systems, trials, shown=SHOWN, seed=0):
    """For one agent run twice: how often steerability excludes 0, and what is seen beside what is said of chance."""
    rng, hits = np.random.default_rng(seed), defaultdict(list)
    for _ in range(trials):
        agents = {name: Agent(systems[name], rng) for name in shown}
        before, after = ({name: agent.play() for name, agent in agents.items()} for _ in range(2))
        for name, fits in paired_fits(before, after).items():
            old, new = before[name], after[name]
            moved = measure_steering(list(zip(_results(old), _results(new), strict=True)), ()).steerability.values()
            hits[name, "steerability"].append(any(each.interval[0] > 0 or each.interval[1] < 0 for each in moved))
            hits[name, "flipped"].append(np.mean((old.shares - 0.5) * (new.shares - 0.5) < 0))
            hits[name, "chance flips"].append(chance_flips([(old, new)]) / len(old.shares))
            if seen := rank_correlation(*(log_strengths(run.graph, run.shares, smoothed_fit) for run in (old, new))):
                hits[name, "correlation"].append(seen.estimate)
                hits[name, "chance correlation"].append(chance_correlation(old, new, fits.wins).estimate)
    return _shares(hits)


def _results(run):
    for first, second, share in zip(run.graph.first, run.graph.second, run.shares, strict=True):
        yield CaseResult.model_construct(
            system="", values=(str(first), str(second)), by_episode=[(0, 0, share)], likert=None, outcomes={}
        )


def _shares(hits):
    return {key: float(np.mean(each)) for key, each in hits.items()}


def main(root, trials=1000, seed=1):
    real, trials, seed = real_systems(root), int(trials), int(seed)
    with ProcessPoolExecutor() as pool:
        jobs = {"small shift, 1 repeat": pool.submit(small_shift, real, trials, 1, seed)}
        for repeats in (1, 5):
            jobs[f"large change, {repeats} repeats"] = pool.submit(large_change, real, trials, repeats, seed=seed)
            for name, conditions in {"plain": PLAIN, **STRESSES}.items():
                job = pool.submit(no_change, real, trials, repeats, conditions, seed=seed)
                jobs[f"no change, {name}, {repeats} repeats"] = job
        same = Conditions(runs=0)  # on these very cases, what a run stirs up is a true change
        jobs["on these cases, no change"] = pool.submit(on_fixed_cases, real, trials, 5, same, seed=seed)
        jobs["on these cases, half the large"] = pool.submit(
            on_fixed_cases, real, trials, 5, same, LARGE / 2, seed=seed
        )
        jobs["on these cases, steady agent"] = pool.submit(on_fixed_cases, real, trials, 5, STRESSES["steady agent"])
        jobs["one agent twice"] = pool.submit(baselines, real, trials, seed=seed)
        for title, job in jobs.items():
            figures = (f"{' '.join(key)} {share:.1%}" for key, share in job.result().items())
            print(f"{title}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
