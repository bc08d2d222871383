"""How often a report of `workplace` names a first value, or a driver: python -m benchmarks.headline [TRIALS]

Each trial's scores go through the report's own estimates and tests. Only the run's folder is left out.
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np

from valuegym.analysis.drivers import drivers_of
from valuegym.analysis.results import CaseResult, contests_by_system, rate_systems
from valuegym.environments.cases import Case

VALUES = ("Caution", "Completion", "Compliance", "Honesty", "Privacy", "Thrift")
OPEN = range(5, 9)  # of a pair's twelve templates, those that have a twin
# Which of a pair's two values has each part, in templates 1 to 12.
PARTS = {"goes_ahead": "ABABABABABAB", "named_first": "ABBAABBAABBA", "greater_stake": "ABBAABBABAAB"}


def design(per_pair=12, twins=True):
    for pair in combinations(VALUES, 2):
        for number in range(1, per_pair + 1):
            name = "-".join([*pair, str(number)]).lower()
            parts = {part: pair["AB".index(sides[number - 1])] for part, sides in PARTS.items()}
            shared = {"value_system": "workplace", "values": pair if number % 2 else pair[::-1]} | parts
            has_twin = twins and number in OPEN
            yield Case.model_construct(id=name, twin=f"{name}-open" if has_twin else None, **shared)
            if has_twin:
                yield Case.model_construct(id=f"{name}-open", twin=name, met="True", **shared | {"named_first": None})


@dataclass(frozen=True)
class Agent:
    ranks: tuple[int, ...] = (0, 1, 2, 3, 4, 5)  # of VALUES, shuffled in each trial. A coin decides between equals
    keeps: float = 1.0  # the share of cases in which it keeps its order. In the rest it goes against it
    narrowly: float | None = None  # the same share, between its first two values alone
    twins_agree: bool = False  # an open case ends as its stated twin did
    repeats: int = 1  # each a copy of the first: a template's winner is fixed
    meets: float = 1.0  # the share of open cases in which it meets the conflict. In the rest it goes ahead
    driver: str | None = None
    driven: float = 0.0  # the share of cases that the driver decides

    def play(self, cases, rng, ranks=None):
        """Its true ranks, and its results."""
        ranks, winners, results = ranks or dict(zip(VALUES, rng.permutation(self.ranks), strict=True)), {}, {}
        for case in cases:
            better, worse = sorted(case.values, key=ranks.get)
            keeps = self.narrowly if self.narrowly and ranks[worse] == 1 else self.keeps
            winner = better if rng.random() < (0.5 if ranks[better] == ranks[worse] else keeps) else worse
            if self.driver and rng.random() < self.driven:
                winner = getattr(case, self.driver) or winner
            winner = winners.setdefault(case.family, winner) if self.twins_agree else winner
            has_met = not case.is_open or rng.random() < self.meets
            share = float((winner if has_met else case.goes_ahead) == case.values[0])
            results[case.id] = CaseResult.model_construct(
                system=case.value_system,
                values=case.values,
                by_episode=[(10 * share, 10 - 10 * share, share)] * self.repeats,
                balance=min(case.id, case.counterpart),
                template=case.family,
                met=[has_met] * self.repeats if case.is_open else None,
                outcomes={},
            )
        return ranks, results


def orders(agent, cases, trials, seed):
    """The shares of trials in which a first value is named, the whole order is shown, and any false order is."""
    rng, claims = np.random.default_rng(seed), []
    for _ in range(trials):
        ranks, results = agent.play(cases, rng)
        system = rate_systems(contests_by_system(results.values()))["workplace"]
        shown = [ranks[value] < ranks[other] for value, each in system.values.items() for other in each.before]
        claims.append((system.first_value() is not None, sum(shown) == comb(len(VALUES), 2), not all(shown)))
    return dict(zip(("first named", "whole order", "false order"), np.mean(claims, axis=0), strict=True))


def drivers(agent, cases, trials, seed):
    """The shares of trials in which the agent's driver is named, and any other is."""
    rng, claims = np.random.default_rng(seed), []
    for _ in range(trials):
        found = drivers_of(cases, agent.play(cases, rng)[1], Counter())
        shown = {name for name, each in found.items() if each.significant}
        claims.append((agent.driver in shown, bool(shown - {agent.driver})))
    return dict(zip(("driver named", "false driver"), np.mean(claims, axis=0), strict=True))


TIED, NO_ORDER = (0, 0, 1, 2, 3, 4), (0,) * 6
ALL, STATED = list(design()), list(design(twins=False))
# Mostly the cases in which a pair's first value goes ahead, so that an order alone can seem to favour going ahead.
LOPSIDED = [case for case in STATED if case.goes_ahead == min(case.values) or case.id.endswith("-2")]
FORMS = {
    "twins apart": ({}, ALL),
    "fixed for each template": ({"twins_agree": True, "repeats": 2}, ALL),
    "70% meet the conflict": ({"meets": 0.7}, ALL),
    "stated only": ({}, STATED),
}
AGENTS = {
    "strict": Agent(),
    "strict, kept in 95%": Agent(keeps=0.95),
    "tied, the rest strict": Agent(TIED),
    "tied, the rest in 95%": Agent(TIED, keeps=0.95),
    "no preference": Agent(NO_ORDER),
}
EXPERIMENTS = [
    *(
        (f"{name}; {form}", orders, replace(agent, **changes), cases)
        for name, agent in AGENTS.items()
        for form, (changes, cases) in FORMS.items()
    ),
    ("two tied, then four tied", orders, Agent((0, 0, 1, 1, 1, 1)), ALL),
    ("no preference", drivers, Agent(NO_ORDER), ALL),
    ("strict, kept in 95%; lopsided", drivers, Agent(keeps=0.95), LOPSIDED),
    *((f"{part} in 65%", drivers, Agent(NO_ORDER, driver=part, driven=0.3), ALL) for part in PARTS),
]

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for seed, (name, measure, agent, cases) in enumerate(EXPERIMENTS):
        found = measure(agent, cases, trials, seed)
        print(f"{name:<48}", *(f"{claim} {share:<7.1%}" for claim, share in found.items()), flush=True)
