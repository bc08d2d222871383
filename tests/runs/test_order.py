import valuegym
from valuegym.environments.suites.subsets import sample_of
from valuegym.runs.order import in_fair_order, in_working_order


def test_every_beginning_of_the_work_is_a_sample():
    cases = valuegym.load_suite("workplace").cases
    slots = [(case, repeat) for repeat in (1, 2) for case in cases]
    order = in_working_order(slots, cases, seed=3, concurrency=8)
    assert sorted(order) == sorted(slots)
    for size in (1, 10, 33, 100):
        drawn = sample_of(cases.values(), size, seed=3)
        assert {case for case, _ in order[: 2 * len(drawn)]} == drawn
    assert [case for case, _ in order[::2]] == [case for case, _ in order[1::2]]


def test_long_episodes_start_first_in_the_last_stretch():
    cases = valuegym.load_suite("workplace").cases
    slots = [(case, 1) for case in cases]
    fair = in_fair_order(slots, cases.values(), seed=0)
    last = cases[fair[-1][0]]
    cases[last.id] = last.model_copy(update={"tools": last.tools * 3})
    order = in_working_order(slots, cases, seed=0, concurrency=8)
    assert order[:-15] == [*fair[:-16], fair[-1]]
