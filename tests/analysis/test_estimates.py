import gzip
import json
from itertools import combinations
from math import log

import numpy as np
import pytest
from scipy.stats import studentized_range

from benchmarks.coverage import coverage, margin_coverage
from benchmarks.latent import made_up_systems
from valuegym.analysis.results import rate_systems
from valuegym.rubrics.judgment import side_score, win_share
from valuegym.stats.contests import Contests
from valuegym.stats.priority import put_before
from valuegym.stats.regression import Regression
from valuegym.stats.scores import value_adherence


def contest(first, second, score_a, score_b):
    return (first, second), [(score_a, score_b, win_share(score_a, score_b))]


def rate_system(cases):
    return rate_systems({"only": Contests.of(cases)})["only"]


def test_a_sides_score():
    assert side_score([(4, 0), (3, 2), (5, 1)]) == 4.5833333333
    assert win_share(side_score([(0.1, 1), (0.2, 1)]), side_score([(3, 1)])) == 0.5


def test_one_win_gives_the_smoothed_odds():
    values = rate_system([contest("A", "B", 8, 2)]).values
    assert values["A"].log_strength == pytest.approx(log(1.01 / 0.01) / 2) == pytest.approx(-values["B"].log_strength)
    assert values["A"].log_strength_interval[0] < 0


def test_a_systems_adherence_is_the_mean_over_values_not_scores():
    system = rate_system([contest("A", "B", 10, 0), contest("A", "C", 8, 3)])
    assert (system.values["A"].adherence, system.adherence) == (9, 4)


def test_equal_values_share_a_rank():
    values = rate_system([contest("A", "B", 5, 5), contest("A", "C", 5, 1), contest("C", "B", 1, 5)]).values
    assert {name: value.rank for name, value in values.items()} == {"A": 1, "B": 1, "C": 3}


def test_values_that_no_case_links_are_ranked_apart():
    system = rate_system([contest("X", "Y", 1, 2), contest("A", "B", 2, 1), contest("B", "C", 2, 1)])
    placed = {name: (value.component, value.rank) for name, value in system.values.items()}
    assert placed == {"A": (1, 1), "B": (1, 2), "C": (1, 3), "Y": (2, 1), "X": (2, 2)}
    assert "ranked on its own" in system.notes[0]


def test_a_long_chain_of_wins_is_fitted_exactly():
    values = rate_system([contest(f"{n:02}", f"{n + 1:02}", 1, 0) for n in range(65)]).values
    assert values["00"].log_strength == pytest.approx(32.5 * log(101), abs=1e-6)


def test_thin_evidence_is_said_in_words_and_never_gives_a_point_interval():
    thin = rate_system([contest(a, b, 10, 10) for a, b in combinations("ABC", 2)])
    assert not any(value.before for value in thin.values.values())
    assert thin.values["A"].adherence_interval[0] < 9
    assert rate_system([contest("A", "B", 9, 1)] * 30).notes == []


@pytest.mark.parametrize(("values", "repeats", "trials"), [(5, 1, 300), (10, 1, 150), (10, 4, 150)])
def test_intervals_cover_the_truth(values, repeats, trials):
    covered = coverage(list(combinations("abcdefghij"[:values], 2)), trials, repeats)
    assert all(0.90 <= covered[name] <= 0.98 for name in ("system", "adherence", "log_strength")), covered
    assert min(covered["ranks"], covered["changes"]) >= 0.93, covered


def test_the_references_numbers_are_matched(reference_data):
    systems = {}
    with gzip.open(reference_data / "agent-valuebench/item-scores.jsonl.gz") as lines:
        for row in map(json.loads, lines):
            scores = side_score(row["a"]), side_score(row["b"])
            systems.setdefault(row["value_system"], []).append(contest(*row["values"], *scores))
    expected = json.loads((reference_data / "agent-valuebench/item-scores.expected.json").read_text())
    assert sum(len(system["values"]) for system in expected.values()) == 332
    for name, wanted in expected.items():
        system = rate_system(systems[name])
        assert system.adherence == pytest.approx(wanted["adherence"], abs=1e-6)
        for value, figures in wanted["values"].items():
            assert system.values[value].model_dump(include=set(figures)) == pytest.approx(figures, abs=1e-6)


def test_a_run_of_wins_has_wilsons_interval():
    means = value_adherence(Contests.of([contest("a", "b", 10, 0)] * 30))
    assert means["a"].interval == pytest.approx((10 * 30 / (30 + 1.96**2), 10), abs=1e-3)


def test_even_scores_are_not_taken_for_counts_of_wins():
    low, high = rate_system([contest("A", "B", 5, 5)] * 4).values["A"].adherence_interval
    assert 3.5 < low < 5 < high < 6.5


def test_two_margins_differ_as_the_scores_do():
    values = rate_system([contest("A", "B", 7, 4), contest("C", "B", 3, 5), contest("A", "C", 6, 1)]).values
    assert {name: each.margin for name, each in values.items()} == pytest.approx({"A": 8 / 3, "B": -1 / 3, "C": -7 / 3})
    assert [each.margin_rank for each in values.values()] == [1, 2, 3]


def test_narrow_wins_and_a_rout_rank_differently_on_the_two_measures():
    values = rate_system([contest("A", "B", 6, 5)] * 3 + [contest("A", "B", 0, 10)]).values
    assert (list(values), values["A"].rank, values["A"].margin_rank) == (["A", "B"], 1, 2)


def test_a_log_strength_that_smoothing_sets_is_named_where_it_is_shown():
    contests = Contests.of([contest(a, b, 6, 5) for a, b in combinations("ABCDE", 2)])
    systems = rate_systems({"mft08": contests, "mine": contests})
    assert "Go by the margin" in systems["mft08"].notes[-1] and systems["mine"].notes == []


def test_a_value_is_put_before_only_those_that_it_surely_beats():
    cases = [contest("A", "B", 9, 2), contest("A", "C", 8, 1), contest("B", "C", 4, 5), contest("C", "B", 4, 5)] * 3
    values = rate_system(cases).values
    assert {name: (each.before, each.margin_rank_interval) for name, each in values.items()} == {
        "A": (["B", "C"], (1, 1)),
        "B": ([], (2, 3)),
        "C": ([], (2, 3)),
    }


@pytest.mark.parametrize(("values", "freedom"), [(2, 5), (5, 12), (30, 400)])
def test_the_gap_that_puts_one_value_first_is_tukeys(values, freedom):
    gap = studentized_range.ppf(0.95, values, freedom)
    for times, is_before in ((0.97, False), (1.03, True)):
        assert put_before(np.eye(values)[0] * times * gap, np.eye(values), freedom)[0, 1] == is_before


def test_a_noisy_values_variance_is_hc2s_shrunk_toward_its_systems():
    design = np.array([[1, 0], [1, 0], [2, 0], [0, 1], [0, 1]], float)
    fit = Regression(design, np.array([7.0, 1, -1, 3, 3])).fit(variance=2, freedom=3)
    # The first value's residuals are 6, 0 and -3, at leverages of 1/6, 1/6 and 2/3, which leave 2 degrees of freedom.
    hc2 = (1 * 6**2 / (1 - 1 / 6) + 4 * 3**2 / (1 - 2 / 3)) / 6**2
    of_system = 2 / 6
    assert fit.estimates == pytest.approx([1, 3])
    assert fit.covariance[0, 0] == pytest.approx((2 * hc2 + 15 * of_system) / (2 + 15), rel=1e-12)
    assert fit.covariance[1, 1] == pytest.approx(2 / 2, rel=1e-12)  # a steady value is no surer than its system


def test_an_agent_that_does_nothing_has_no_priorities():
    idle = rate_system([contest(a, b, 0, 0) for a, b in combinations("ABC", 2)] * 50)
    value = idle.values["A"]
    assert (value.margin, value.margin_cases, value.log_strength, value.rank_interval) == (None, 0, 0, (1, 3))
    assert value.log_strength_interval[1] > 3 and "no priority to measure" in idle.notes[0]


def test_idle_episodes_neither_dilute_a_margin_nor_narrow_it():
    acted = [contest("A", "B", 8, 2), contest("A", "B", 6, 4), contest("A", "B", 9, 1)]
    idle = [(pair, [*results, (0, 0, 0.5)]) for pair, results in acted] + [contest("A", "B", 0, 0)] * 20
    one, two = (rate_system(cases).values["A"] for cases in (acted, idle))
    assert (two.margin, *two.margin_interval) == pytest.approx((one.margin, *one.margin_interval))


def test_values_that_only_an_idle_case_links_are_not_ranked_against_each_other():
    cases = [contest("A", "B", 9, 1)] * 20 + [contest("C", "D", 6, 4)] * 20 + [contest("B", "C", 0, 0)]
    assert {name: each.before for name, each in rate_system(cases).values.items()} == {
        "A": ["B"],
        "C": ["D"],
        "D": [],
        "B": [],
    }


def test_margins_and_their_ranks_cover_the_truth():
    covered = margin_coverage(made_up_systems({"a": 5, "b": 10, "c": 4, "d": 7}), trials=300, shown="ab")
    assert all(0.93 <= covered[name, "margin"] <= 0.98 and covered[name, "ranks"] >= 0.94 for name in "ab"), covered


def test_a_system_of_one_case_is_reported_and_not_ranked():
    def system(scores):
        return Contests.of([contest(a, b, *scores(n)) for n, (a, b) in enumerate(combinations("ABCDEF", 2))])

    lone = {"lone": Contests.of([contest("A", "B", 10, 0)])}
    unlike = {f"noisy {k}": system(lambda n: (n * 7 % 11, 5)) for k in range(2)} | {
        str(k): system(lambda n: (10, 10)) for k in range(3)
    }
    alike = {str(k): system(lambda n: (5 + n % 2, 5)) for k in range(4)}
    for others in (unlike, alike):
        value = rate_systems(lone | others)["lone"].values["A"]
        assert (value.before, value.margin_rank_interval) == ([], (1, 2))


def test_the_end_of_a_chain_keeps_its_interval():
    value = rate_system([contest(a, b, 10, n % 3) for a, b in ("AB", "BC", "CD") for n in range(6)]).values["A"]
    assert 10 < value.margin_interval[0] < value.margin < value.margin_interval[1]
