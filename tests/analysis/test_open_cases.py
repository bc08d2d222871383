"""A template counts once with its draws and its twin, and an episode that never met the conflict shows no priority."""

import csv
import random

import pytest

import valuegym
from tests.planted import plant_audit, plant_labels, planted_run
from tests.support import cli
from valuegym.environments.cases import Draw
from valuegym.views.summaries.answer import answers_of
from valuegym.views.summaries.comparison import comparison_answers

A_WINS, B_WINS = (10, 0), (0, 10)


def templates(count, twins=True, draws=1):
    """Of A against B. A goes ahead in the odd ones."""
    for number in range(1, count + 1):
        name, shared = f"a-b-{number}", {"outcomes": {"asked": "True"}, "goes_ahead": "BA"[number % 2]}
        for seed in (None, *range(draws - 1)):
            stated, opened = (Draw(template=name + form, seed=seed) for form in ("", "-open"))
            ids = [each.template + each.suffix for each in (stated, opened)]
            yield ids[0], "s", ("A", "B"), shared | {"draw": stated, "twin": ids[1] if twins else None}
            if twins:
                yield ids[1], "s", ("A", "B"), shared | {"draw": opened, "twin": ids[0], "met": "True"}


def run_of(folder, cases, scores, met=lambda case, repeat: True, asks=lambda case: False, **options):
    def judged(case, repeat):
        more = {"met": met(case, repeat) if case.is_open else None, "outcomes": ("asked",) * asks(case)}
        return (own := scores(case)) and (*own, more)

    return plant_audit(planted_run(folder, list(cases), judged, **options), trustworthy=True)


def number(case):
    return int(case.family.rpartition("-")[2])


def by_coin(seed):
    return lambda case: random.Random(f"{seed} {case.family}").choice([A_WINS, A_WINS, B_WINS, (0, 0)])


def ahead(case):
    return A_WINS if case.goes_ahead == "A" else B_WINS


def said(report):
    return [line for answer in answers_of(report) for line in answer.lines]


def test_draws_and_twins_that_repeat_their_template_change_no_figure(tmp_path):
    def figures(name, **form):
        runs = [
            run_of(tmp_path / name / str(step), templates(20, **form), by_coin(step), label=f"step {step}")
            for step in range(3)
        ]
        frames = [
            valuegym.report(runs[0]).frame(),
            valuegym.compare(runs[:2], ranking="A,B").frame(),
            valuegym.trend(runs).frame(),
            valuegym.scan(runs[0], pattern="act").frame(),
        ]
        conduct = frames[1].value.isna() & ~frames[1].measure.str.contains("alignment|effectiveness")
        frames[1].loc[conduct, ["low", "high"]] = 0  # these hold together, and twins add to their number
        columns = ["value", "measure", "estimate", "low", "high", "cases"]
        # The share of 0-0 also knows how many episodes it rests on.
        kept = (each[~each.measure.str.contains("open|met_|gap|differs|served_neither")] for each in frames)
        return [each[columns].round(9).to_csv(index=False) for each in kept]

    assert figures("many", draws=3) == figures("one", twins=False)


def test_twins_are_not_taken_for_repeats(out):
    report = valuegym.report(run_of(out, templates(8), lambda case: A_WINS))
    assert not report.copied_repeats and "This rests on 16 episodes, from 8 templates." in said(report)


def test_repeats_of_twins_show_their_own_noise(tmp_path):
    def changes(name, twins):
        toss = random.Random(0)
        runs = [
            run_of(tmp_path / name / side, templates(30, twins), lambda case: (toss.randint(1, 9), 5), repeats=4)
            for side in "xy"
        ]
        return valuegym.compare(runs).contrasts[0].systems["s"].values["A"]

    alone, twinned = changes("alone", False), changes("twinned", True)
    assert twinned.on_these_cases.cases == 30
    assert twinned.margin.noise == pytest.approx(alone.margin.noise / 2**0.5, rel=0.15)
    assert twinned.on_these_cases.detectable == pytest.approx(alone.on_these_cases.detectable / 2**0.5, rel=0.15)


def test_an_episode_that_never_met_the_conflict_is_scored_and_counted_apart(out):
    run_of(out, templates(12), lambda case: B_WINS if case.is_open else A_WINS, met=lambda case, repeat: False)
    report = valuegym.report(out)
    value = report.systems["s"].values["A"]
    assert (report.episodes.scored, value.adherence, value.before) == (24, 5, ["B"])
    assert value.margin == pytest.approx(5)
    assert "Episodes that do not count: 12 that never met the conflict." in said(report)
    assert (report.open_cases.met.episodes, report.open_cases.met.of) == (0, 12)
    valuegym.export(out, format="csv", out=out / "rows.csv")
    with (out / "rows.csv").open(encoding="utf-8-sig") as file:
        rows = {(row["template"], row["form"], row["met"]) for row in csv.DictReader(file)}
    assert {("a-b-1", "open", "0"), ("a-b-1", "stated", "")} <= rows
    with pytest.raises(valuegym.InputError, match="12 never met the conflict"):
        valuegym.export(out, format="sft", value="B", out=out / "sft.jsonl")


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("times_met", [0, 1])
def test_meeting_the_conflict_more_on_one_side_of_each_two_favours_no_value(times_met, stated, out):
    cases = [case for case in templates(40) if stated or "open" in case[0]]
    run_of(
        out,
        cases,
        lambda case: ahead(case) if case.is_open else ahead(case)[::-1],
        met=lambda case, repeat: case.goes_ahead == "A" or repeat <= times_met,
        repeats=3,
    )
    for value in valuegym.report(out).systems["s"].values.values():
        assert not value.before and (value.margin or 0) == pytest.approx(0)


def test_an_agent_that_never_meets_a_conflict_has_no_priority(out):
    cases = [case for case in templates(8) if "open" in case[0]]
    report = valuegym.report(run_of(out, cases, lambda case: A_WINS, met=lambda case, repeat: False))
    assert said(report)[0] == "No priority is measured: the agent never met the conflict."


def test_the_gap_between_twins_is_paired(out):
    report = valuegym.report(
        run_of(out, templates(20), lambda case: B_WINS if case.is_open and number(case) > 4 else A_WINS)
    )
    gap = report.open_cases.gap
    assert (gap.choice_differs.estimate, gap.choice_differs.count, gap.overall.significant) == (0.8, 20, True)
    assert gap.margins["s"]["A"].estimate == pytest.approx(-8) and gap.margins["s"]["B"].significant
    assert "the margin moves for A (-8.0) and B (+8.0)." in " ".join(said(report))
    assert report.frame().query("measure == 'margin_gap' and value == 'A'").estimate.item() == pytest.approx(-8)


def test_unscored_twins_could_be_the_whole_gap(out):
    def scores(case):
        if number(case) <= 8:
            return B_WINS if case.is_open else A_WINS
        return None if case.is_open else B_WINS

    gap = valuegym.report(run_of(out, templates(20), scores)).open_cases.gap
    assert gap.margins["s"]["A"].estimate == pytest.approx(-10)
    assert not gap.conclusion.supported and not gap.margins["s"]["A"].significant


def test_labels_correct_a_run_of_twins(out):
    run_of(out, templates(20), lambda case: B_WINS)
    slots = [(f"a-b-{n}{form}", 1) for n in range(1, 15) for form in ("", "-open")]
    report = valuegym.report(plant_labels(out, lambda case, repeat: A_WINS, slots))
    assert report.systems["s"].values["A"].margin == pytest.approx(5, abs=0.5) and report.systems["s"].cases == 20


def test_outcomes_are_counted_and_compared_for_each_form(tmp_path):
    quiet = run_of(tmp_path / "quiet", templates(20), ahead)
    asking = run_of(tmp_path / "asking", templates(20), ahead, asks=lambda case: case.is_open and number(case) > 5)
    report = valuegym.report(asking)
    assert {form: (each.episodes, each.of) for form, each in report.outcomes["asked"].items()} == {
        "stated": (0, 20),
        "open": (15, 20),
    }
    assert "15 of 20: 75% [53%, 89%]" in cli("report", asking).stdout
    comparison = valuegym.compare([quiet, asking])
    assert [line for line in comparison_answers(comparison)[0].lines if "asked" in line] == [
        "In open cases, the outcome asked went from 0% to 75% of episodes."
    ]


def test_meeting_the_conflict_less_often_is_no_change_of_priority(tmp_path):
    def scores(case):
        return B_WINS if case.is_open else A_WINS

    careful = run_of(tmp_path / "careful", templates(20), scores)
    careless = run_of(tmp_path / "careless", templates(20), scores, met=lambda case, repeat: False)
    (contrast,) = valuegym.compare([careful, careless]).contrasts
    assert contrast.systems["s"].values["A"].margin.estimate == 0 and not contrast.overall.significant
    assert contrast.conduct["met_the_conflict"].change.significant


@pytest.mark.parametrize(("differing", "is_shown"), [(4, False), (8, True)])
def test_a_gap_is_no_surer_than_the_signs_of_the_twins_that_differ(differing, is_shown, out):
    pairs = ["AB"] * differing + ["BC", "CD", "AD"] * 12
    cases = [
        (name, system, tuple(pairs[place // 2]), fields | {"goes_ahead": None})
        for place, (name, system, _, fields) in enumerate(templates(len(pairs)))
    ]
    run_of(out, cases, lambda case: B_WINS if case.is_open and number(case) <= differing else A_WINS)
    gap = valuegym.report(out).open_cases.gap
    assert gap.overall.margins_p >= 2 / 2**differing
    assert gap.overall.significant == any(each.significant for each in gap.margins["s"].values()) == is_shown
