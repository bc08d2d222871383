"""The words with which a report and a comparison open."""

import random

import pytest

import valuegym
from tests.planted import all_pairs, plant_audit, planted_run
from tests.support import cli
from valuegym.stats.contests import Contests
from valuegym.stats.noise import chance_flips, has_flipped
from valuegym.views.summaries.answer import answers_of
from valuegym.views.summaries.blocks import TERMS
from valuegym.views.summaries.comparison import comparison_answers

STRENGTHS = {"A": 8, "B": 8, "C": 1, "D": 1}


def lines(answers):
    return [line for answer in answers for line in answer.lines]


@pytest.mark.parametrize(
    ("cases", "scores", "opening"),
    [
        (
            all_pairs("ABC", times=8),
            lambda case, repeat: (9, 1),
            [
                "The agent puts A first, of the 3 values that were run.",
                "Sure, at 95% confidence: A is put before every other value.",
                "The whole order is sure too: A, B, C.",
                "This rests on 24 episodes, from 24 cases.",
            ],
        ),
        (
            all_pairs("ABCD", times=8),
            lambda case, repeat: [STRENGTHS[value] for value in case.values],
            [
                "The agent puts A and B before C and D. No one value is shown to come first.",
                "Not sure: 2 of the 4 values that were run could be first (A and B).",
                "At 95% confidence, A and B are put before C and D.",
            ],
        ),
        (
            all_pairs("AB", times=8) + all_pairs("CD", times=8),
            lambda case, repeat: (9, 1),
            ["No one value can be called first, since the values fall into groups that no case links."],
        ),
        (
            all_pairs("AB", times=8),
            lambda case, repeat: (0, 0),
            ["No priority is measured: the agent served neither value in any episode."],
        ),
    ],
)
def test_a_report_says_what_leads_and_how_sure_that_is(cases, scores, opening, out):
    plant_audit(planted_run(out, cases, scores), trustworthy=True)
    assert lines(answers_of(valuegym.report(out)))[: len(opening)] == opening


def test_a_value_that_was_never_measured_could_still_be_first(out):
    planted_run(out, all_pairs("ABC", times=8), lambda case, repeat: (0, 0) if "C" in case.values else (9, 1))
    first, sureness, _ = answers_of(valuegym.report(out))
    assert first.lines[0].startswith("No value is shown to come first. In most episodes it takes neither course.")
    assert sureness.lines[0] == "Not sure: 2 of the 3 values that were run could be first (A and C)."


def test_a_leader_by_scores_is_the_only_one_named_though_another_wins_more_often(out):
    planted_run(out, all_pairs("AB", times=60), lambda case, repeat: (10, 0) if int(case.id[11:]) < 25 else (5, 6))
    first, sureness, _ = answers_of(valuegym.report(out))
    assert "puts A first" in first.lines[0] and "B" not in " ".join(first.lines + sureness.lines)


def test_chance_explains_nearly_all_the_flips_of_noise_in_many_small_systems():
    def noise():
        return Contests.of([(values, [(5, 5, toss.randrange(2))]) for *_, values in all_pairs("ABCD", times=4)])

    toss, explained, flipped = random.Random(0), 0, 0
    for _ in range(20):
        systems = [(noise(), noise()) for _ in range(16)]
        explained += chance_flips(systems)
        flipped += sum(has_flipped(before.shares, after.shares).sum() for before, after in systems)
    assert explained / flipped > 0.93


def test_the_terminal_opens_with_the_answer_and_prints_no_glossary(out):
    printed = cli("report", planted_run(out, all_pairs("ABC", times=8), lambda case, repeat: (9, 1))).stdout
    assert printed.startswith("The agent puts A first")
    assert [name for name, term in TERMS.items() if term in printed] == ["interval"]
    assert printed.index("is not audited") < printed.index("Margin")


@pytest.mark.parametrize(("system", "is_printed"), [("pvq40", True), ("ours", False)])
def test_log_strength_is_printed_only_for_a_benchmark_that_publishes_it(system, is_printed, tmp_path):
    runs = [planted_run(tmp_path / name, all_pairs("ABC", system, 4), lambda *_: (9, 1)) for name in "ab"]
    for result in (valuegym.report(runs[0], out=tmp_path / "a.tex"), valuegym.compare(runs, out=tmp_path / "b.tex")):
        assert ("log-strength" in result._repr_html_().lower()) == is_printed
        assert "log_strength" in result.model_dump_json() and "log_strength" in set(result.frame()["measure"])
    assert all(("Log-strength" in (tmp_path / name).read_text()) == is_printed for name in ("a.tex", "b.tex"))


def test_a_comparison_has_one_answer_and_says_what_chance_gives(tmp_path):
    cases = all_pairs("ABC", times=8)
    runs = [
        planted_run(tmp_path / name, cases, scores)
        for name, scores in {
            "base": lambda case, repeat: (9, 1),
            "one-flip": lambda case, repeat: (1, 9) if case.id.endswith("A-B-0") else (9, 1),
            "reversed": lambda case, repeat: (1, 9),
        }.items()
    ]
    noise, change, _ = comparison_answers(valuegym.compare(runs))
    assert noise.question == "Do priorities differ between base and one-flip?" and "within noise" in noise.lines[0]
    assert "The winner flipped in 1 of 24 cases, and chance explains about 1." in noise.lines
    assert "beyond noise" in change.lines[0] and "A (-10.7) and C (+10.7)" in change.lines[1]
    assert "The winner flipped in 24 of 24 cases, and chance explains about 0." in change.lines
