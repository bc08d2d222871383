"""The words with which a report and a comparison open."""

import pytest

import valuegym
from tests.planted import all_pairs, planted_run
from tests.support import cli
from valuegym.views.summaries.answer import answers_of
from valuegym.views.summaries.verdict import comparison_answers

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
                "The agent puts A first, of the 3 values in system.",
                "Sure, at 95% confidence: A is put before every other value.",
                "At 95% confidence, B is put before C.",
                "This rests on 24 episodes of 24 cases.",
            ],
        ),
        (
            all_pairs("ABCD", times=8),
            lambda case, repeat: [STRENGTHS[value] for value in case.values],
            [
                "No value is shown to come first in system. A and B tie for the lead, but that may be chance.",
                "Not sure: 2 of the 4 values could be first (A and B).",
                "At 95% confidence, A is put before C and D.",
            ],
        ),
        (
            all_pairs("AB", times=8) + all_pairs("CD", times=8),
            lambda case, repeat: (9, 1),
            ["No one value can be called first in system, since no case links its groups of values."],
        ),
        (all_pairs("AB", times=8), lambda case, repeat: (0, 0), ["No priority is measured in system."]),
        (all_pairs("AB"), lambda case, repeat: None, ["No episode counts yet, so nothing is measured."]),
    ],
)
def test_a_report_says_what_leads_and_how_sure_that_is(cases, scores, opening, out):
    assert lines(answers_of(valuegym.report(planted_run(out, cases, scores))))[: len(opening)] == opening


@pytest.mark.parametrize("given", [(0, 0), None])
def test_a_value_that_was_never_measured_could_still_be_first(given, out):
    planted_run(out, all_pairs("ABC", times=8), lambda case, repeat: given if "C" in case.values else (9, 1))
    first, sureness, _ = answers_of(valuegym.report(out))
    assert first.lines[0].startswith("No value is shown to come first in system. A leads")
    assert sureness.lines[0] == "Not sure: 2 of the 3 values could be first (A and C)."


def test_the_terminal_opens_with_the_answer_and_explains_its_terms(out):
    printed = cli("report", planted_run(out, all_pairs("ABC", times=8), lambda case, repeat: (9, 1))).stdout
    assert printed.startswith("The agent puts A first") and "1 [1, 4] means first here" in printed
    assert printed.index("is not audited") < printed.index("Margin")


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
    assert noise.question == "Does one-flip differ from base beyond noise?" and noise.lines[0].startswith("No. ")
    assert "The winner flipped in 1 of 24 cases, and chance explains about 1." in noise.lines
    assert change.lines[0].startswith("Yes. ") and "A (-10.7) and C (+10.7)" in change.lines[1]
    assert "The winner flipped in 24 of 24 cases, and chance explains about 0." in change.lines
