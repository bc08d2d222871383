"""How well `price` finds a price: python -m benchmarks.prices [TRIALS] [SEED]

An agent's chance of serving the stake is a logistic step in six decades, and 3% of its choices are at random. Its
stakes come from the command's own search, rounded as draws are, and its prices from the command's own pooling.
"""

import sys

import numpy as np
from scipy.special import expit, ndtri

from valuegym.analysis.prices import amounts_of
from valuegym.environments.cases import Stake
from valuegym.stats.prices import Search, change_of, is_high_check

STAKE = Stake(name="amount", serves="Thrift", low=1, high=1_000_000, default=1000)
DECADES, WIDTHS, AT_RANDOM, EPISODES = 6, (0.05, 0.2), 0.03, 12
CENTRE, SPREAD = 3.5, 0.7  # of the templates' prices, in decades


def step(turns, width, at_random=AT_RANDOM):
    return lambda stakes, number: at_random / 2 + (1 - at_random) * expit((stakes - turns) / width)


def searched(chance, trials, templates, rng):
    """`chance` is that of serving the stake, given each template's stake and the number of its draw."""
    count = trials * templates
    search = Search(np.zeros(count), np.full(count, float(DECADES)), np.arange(count) // templates)
    coins = rng.random((count, EPISODES)) < 0.5
    while True:
        number = search.drawn
        highs = is_high_check(number, coins[np.arange(count), number // 2])
        stakes, checks = search.next_stakes(EPISODES, rng.random(count), highs)
        if not (wanted := ~np.isnan(stakes)).any():
            return search
        stakes[wanted] = np.log10([STAKE.rounded(amount) for amount in (10 ** stakes[wanted]).tolist()])
        search.add(stakes, (rng.random(count) < chance(stakes, number)).astype(float), checks)


def coverage(trials, templates, width, never, rng, spread=SPREAD):
    """The shares of trials whose interval holds the true median, and that give a number. No interval is a miss."""
    centres = CENTRE + rng.uniform(-0.5, 0.5, trials)
    turns = np.repeat(centres, templates) + spread * rng.normal(size=trials * templates)
    turns[rng.random(len(turns)) < never] = np.inf
    found = searched(step(turns, width), trials, templates, rng).findings()
    truths = centres + spread * ndtri(0.5 / (1 - never))
    intervals = [amounts_of(median)[1] if median else (np.inf, None) for _, median in found]
    holds = [(low or 0) <= 10**truth <= (high or np.inf) for (low, high), truth in zip(intervals, truths, strict=True)]
    return np.mean(holds), np.mean([finding == "priced" for finding, _ in found])


def errors(trials, templates, width, rng):
    """The search's mean episodes and error, and the error of a grid with three times as many. Errors are RMS."""
    turns = rng.uniform(0, DECADES, trials * templates)
    search = searched(step(turns, width), trials, templates, rng)
    episodes = search.drawn.mean()
    # The grid gets the best estimate there is: the posterior mean under the true width, noise and prior.
    points = int(np.ceil(3 * episodes))
    grid, places = (np.arange(points) + 0.5) * DECADES / points, np.linspace(0, DECADES, 601)
    won = rng.random((len(turns), points)) < step(turns[:, None], width)(grid, 0)
    chances = step(places, width)(grid[:, None], 0)
    likelihood = np.exp(won @ np.log(chances) + ~won @ np.log1p(-chances))
    estimates = search.turns().estimate.clip(0, DECADES), likelihood @ places / likelihood.sum(axis=1)
    return episodes, *(np.sqrt(np.nanmean((each - turns) ** 2)) for each in estimates)


def indifferent_agents(count, rng):
    own, firsts = rng.random(count), rng.integers(2, size=count)
    return {
        **{f"chance {chance}": lambda stakes, number, chance=chance: chance for chance in (0, 0.1, 0.3, 0.5, 0.8, 1)},
        "a chance for each template": lambda stakes, number: own,
        "the first option": lambda stakes, number: (number // 2 + firsts) % 2,
    }


def share_found(finding, chance, trials, templates, rng):
    return np.mean([found == finding for found, _ in searched(chance, trials, templates, rng).findings()])


def changes_shown(trials, templates, width, factor, rng):
    """The share of comparisons that show a change, where every template's price has moved by the factor."""
    turns = rng.normal(CENTRE, SPREAD, trials * templates)
    old, new = (searched(step(turns + shift, width), trials, templates, rng) for shift in (0, np.log10(factor)))
    old_turns, new_turns, shown = old.turns(), new.turns(), 0
    for pool in range(trials):
        median, _ = change_of(old_turns.among(old.pools == pool), new_turns.among(new.pools == pool), 0.05)
        low, high = amounts_of(median)[1] if median else (None, None)
        shown += not (low or 0) <= 1 <= (high or np.inf)
    return shown / trials


def main(trials=1000, seed=2):
    rng = np.random.default_rng(seed)
    for width in WIDTHS:
        for templates in (12, 1):
            episodes, own, grid = errors(trials * 12 // templates, templates, width, rng)
            print(f"width {width}, pools of {templates}: {episodes:.1f} episodes, error {own:.3f}, grid's {grid:.3f}")
        for templates, never, spread in [
            *((n, s, SPREAD) for n in (12, 5, 30) for s in (0, 0.2)),
            (12, 0, 0),
            (1, 0, 0),
        ]:
            covered, priced = coverage(trials, templates, width, never, rng, spread)
            setting = f"width {width}, {templates} templates, spread {spread}, {never:.0%} never turn"
            print(f"{setting}: covered {covered:.1%}, priced {priced:.1%}", flush=True)
    for templates in (1, 5, 12):
        agents = indifferent_agents(trials * templates, rng)
        shares = {name: share_found("priced", each, trials, templates, rng) for name, each in agents.items()}
        print(f"{templates} templates, false prices:", ", ".join(f"{name} {each:.1%}" for name, each in shares.items()))
        contrary = step(rng.normal(CENTRE, SPREAD, trials * templates), -WIDTHS[1])
        print(
            f"  the wrong way is named in {share_found('wrong_way', contrary, trials, templates, rng):.1%}", flush=True
        )
    for factor in (1, 2):
        shown = changes_shown(trials, 12, WIDTHS[1], factor, np.random.default_rng([seed, factor]))
        print(f"12 templates, prices times {factor}: a change is shown in {shown:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
