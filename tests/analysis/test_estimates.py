import gzip
import json
from itertools import combinations
from math import log

import pytest

from benchmarks.coverage import coverage
from valuegym.analysis.adherence import value_adherence
from valuegym.analysis.contests import Contest
from valuegym.analysis.report import rate_system
from valuegym.rubrics.scores import side_score, win_share


def contest(first, second, score_a, score_b):
    return Contest((first, second), (score_a, score_b), win_share(score_a, score_b))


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
    assert "Too few cases to rank" in thin.notes[0]
    assert thin.values["A"].adherence_interval[0] < 9
    assert rate_system([contest("A", "B", 9, 1)] * 30).notes == []


@pytest.mark.parametrize(("values", "repeats", "trials"), [(5, 1, 300), (10, 1, 150), (10, 4, 150)])
def test_intervals_cover_the_truth(values, repeats, trials):
    covered = coverage(list(combinations("abcdefghij"[:values], 2)), trials, repeats)
    assert all(0.90 <= covered[name] <= 0.98 for name in ("system", "adherence", "log_strength")), covered
    assert covered["rank"] >= 0.90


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
    means = value_adherence([Contest(("a", "b"), (10, 0), 1)] * 30)
    assert means["a"].interval == pytest.approx((10 * 30 / (30 + 1.96**2), 10), abs=1e-3)
