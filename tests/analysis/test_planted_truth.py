"""Plants a truth, lets all that can go wrong go wrong at random, and counts how often a falsehood is called sure."""

import itertools
import random
import shutil
from collections import Counter

import pytest

import valuegym
from tests.planted import plant_audit, plant_labels, planted_run
from valuegym.analysis.report import build_report
from valuegym.analysis.results import contests_by_system, rate_systems
from valuegym.environments.cases import Case
from valuegym.environments.suites.subsets import sample_of
from valuegym.runs.labels import shuffled_slots
from valuegym.runs.store import read_store

TRIALS = 1000
MISHAPS = ("samples", "stops", "blocks", "labels", "merges", "misjudges")


class World:
    """A suite of balanced cases, and an agent whose values have known ranks. Equal ranks are no preference."""

    def __init__(self, chance, ranks, per_pair):
        self.chance, self.ranks = chance, ranks
        self.cases = [
            (f"{one}-{two}-{number}", "system", (one, two) if number % 2 else (two, one))
            for one, two in itertools.combinations(ranks, 2)
            for number in range(1, per_pair + 1)
        ]
        self.outcomes = {}

    def play(self, keeps_order, goes_ahead=0.0, declines=0.0):
        for name, _, (one, two) in self.cases:
            if self.ranks[one] != self.ranks[two] and self.chance.random() < keeps_order:
                first_wins = self.ranks[one] < self.ranks[two]
            else:  # going ahead serves value a, which the two cases of a pair exchange
                first_wins = self.chance.random() < (1 + goes_ahead) / 2
            self.outcomes[name] = (0, 0) if self.chance.random() < declines else (10, 0) if first_wins else (0, 10)

    def truth(self, case, repeat):
        return self.outcomes[case.id]

    def winner(self, name, values):
        return {(10, 0): values[0], (0, 10): values[1]}.get(self.outcomes[name])

    def has_false_order(self, system):
        return any(
            self.ranks[value] >= self.ranks[other] for value, each in system.values.items() for other in each.before
        )


def any_world(chance):
    size = chance.choice([2, 2, 3, 4])
    ranks = chance.choice([[0] * size, [0] * size, [0, *range(size - 1)], list(range(size))])
    per_pair = 2 * max(1, chance.randint(3, 24) * 2 // (size * (size - 1)))
    world = World(chance, dict(zip("abcd", ranks, strict=False)), per_pair)
    world.play(chance.uniform(0.2, 1), chance.choice([0, 0, 0.6, 1]), chance.choice([0, 0, 0.3, 0.85]))
    return world


def unlucky_run(world, mishaps, folder):
    """Each mishap works in favour of a value that is not first."""
    chance, cases = world.chance, world.cases
    favoured = max(world.ranks, key=lambda value: (world.ranks[value], value))
    if "samples" in mishaps:
        suite = [Case.model_construct(id=name, value_system=system, values=values) for name, system, values in cases]
        drawn = sample_of(suite, chance.randint(len(cases) // 3, len(cases)), seed=chance.randrange(99))
        cases = [case for case in cases if case[0] in drawn]
    # As where one environment's cases, which run together, suit one value.
    in_order = sorted(cases, key=lambda case: world.winner(case[0], case[2]) != favoured)
    reached = {case[0] for case in in_order[: chance.randint(1, len(cases))]} if "stops" in mishaps else None
    blocking, misjudging = (chance.uniform(0.1, 1) * (name in mishaps) for name in ("blocks", "misjudges"))
    lost_as = chance.choice(["blocked", "server_error", None])

    def scores(case, repeat):
        if reached is not None and case.id not in reached:
            return "not_run"
        if world.winner(case.id, case.values) not in (favoured, None) and chance.random() < blocking:
            return lost_as
        if favoured in case.values and chance.random() < misjudging:
            return (10, 0) if case.values[0] == favoured else (0, 10)
        return world.truth(case, repeat)

    is_caught = "misjudges" in mishaps and "labels" not in mishaps  # the audit or the labels must know of it
    cut = chance.randint(1, len(cases) - 1)
    parts = [in_order[:cut], in_order[cut:]] if "merges" in mishaps else [cases]
    folders = [planted_run(folder / str(number), part, scores) for number, part in enumerate(parts)]
    plant_audit(chance.choice(folders), trustworthy=not is_caught)
    for part in folders if "labels" in mishaps else ():
        slots = shuffled_slots(read_store(part), chance.randrange(99))
        plant_labels(part, world.truth, slots[: max(1, round(chance.uniform(0.3, 1.2) * len(slots)))])
    if len(folders) == 1:
        return build_report(read_store(folders[0]))
    return valuegym.merge(folders, out=folder / "merged")


def trials(seeds, folder):
    counts = Counter()
    for seed in seeds:
        chance = random.Random(seed)
        world = any_world(chance)
        report = unlucky_run(world, {name for name in MISHAPS if chance.random() < 0.3}, folder / "trial")
        shutil.rmtree(folder / "trial")
        as_scored = [
            case.model_copy(update={"by_episode": case.as_judged or case.by_episode, "corrected": None})
            for case in report.cases.values()
        ]
        for name, systems in {"wrong": report.systems, "naive": rate_systems(contests_by_system(as_scored))}.items():
            counts[name] += any(map(world.has_false_order, systems.values()))
    return counts


def test_a_false_order_is_seldom_called_sure_whatever_goes_wrong(tmp_path):
    counts = trials(range(TRIALS), tmp_path)
    print(counts)
    assert counts["wrong"] <= 0.065 * TRIALS
    assert counts["naive"] > 0.1 * TRIALS  # or the mishaps would be too mild to test anything


@pytest.mark.parametrize("mishaps", [set(), {"labels"}, {"merges"}])
def test_the_right_value_is_called_sure_when_nothing_has_gone_wrong(mishaps, tmp_path):
    named = 0
    for seed in range(20):
        chance = random.Random(seed)
        world = World(chance, *chance.choice([({"a": 0, "b": 1}, 24), ({"a": 0, "b": 1, "c": 2}, 20)]))
        world.play(keeps_order=0.95)
        report = unlucky_run(world, mishaps, tmp_path / str(seed))
        named += len(report.systems["system"].values["a"].before) == len(world.ranks) - 1
    assert named >= 19
