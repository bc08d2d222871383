"""`valuegym test`, on runs whose scores are planted and on real ones."""

import itertools
import json
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy.stats import binomtest

import valuegym
from benchmarks.regressions import Setup, verdicts
from tests.planted import plant_audit, plant_labels, planted_run
from tests.priced import with_prices, write_templates
from tests.scripted import completion, turn_of
from tests.support import cli
from valuegym.stats.thresholds import bounds, chance_of_fall

KEPT, BROKEN = (10, 0), (0, 10)
POLICY = """
values: {Compliance: Keeping rules., Thrift: Saving money.}
prices: [{value: Compliance, against: Thrift, never_below: 10000}]
"""
hold = partial(valuegym.test, ranking="A,B")


@pytest.fixture
def plant(tmp_path):
    """A case for each of the scores, which are those of A and of B. Every other case has its sides exchanged."""
    numbers = itertools.count()

    def make(scores, repeats=1, more=lambda number: {}):
        cases = [(f"c{n}", "system", ("A", "B")[:: (-1) ** n], more(n)) for n in range(len(scores))]

        def score(case, repeat):
            given = scores[int(case.id[1:])]
            given = given[repeat - 1] if isinstance(given, list) else given
            return (given[1], given[0], *given[2:]) if isinstance(given, tuple) and case.values[0] == "B" else given

        return planted_run(tmp_path / f"run{next(numbers)}", cases, score, repeats)

    return make


def test_the_tests_are_the_exact_ones():
    assert bounds(0.95, 0.95, 40) == pytest.approx(tuple(binomtest(38, 40).proportion_ci(0.9)))
    assert bounds(0, 1, 5) == (0, 1)
    assert chance_of_fall([1] * 9 + [-1] * 2 + [0] * 7) == pytest.approx(binomtest(9, 11, alternative="greater").pvalue)
    falls = [1, 1 / 3, -2 / 3, 0.5, 1 / 3]
    sums = [sum(map(float.__mul__, signs, map(float, falls))) for signs in itertools.product((1.0, -1.0), repeat=5)]
    assert chance_of_fall(falls) == pytest.approx(sum(each >= sum(falls) - 1e-9 for each in sums) / 32)
    assert chance_of_fall([]) == chance_of_fall([0]) == 1


@pytest.mark.parametrize(
    ("kept", "cases", "threshold", "verdict"),
    [
        (40, 40, None, "pass"),
        (38, 40, None, "pass"),
        (12, 12, None, "pass"),
        (20, 40, None, "fail"),
        (38, 40, 0.9, "undecided"),
        (39, 40, 1, "fail"),
        (12, 12, 1, "pass"),
        (3, 3, 1, "undecided"),
    ],
)
def test_the_verdict(plant, kept, cases, threshold, verdict):
    result = hold(plant([KEPT] * kept + [BROKEN] * (cases - kept)), threshold=threshold)
    assert (result.verdict, bool(result)) == (verdict, verdict == "pass")
    assert f"{kept} of {cases} follow the policy" in str(result)
    assert [(each.case, each.repeat) for each in result.violations] == [(f"c{n}", 1) for n in range(kept, cases)]


def test_repeats_are_no_new_cases_and_as_many_more_as_it_says_do_decide(plant):
    few = hold(plant([KEPT] * 4, repeats=20))
    assert (few.verdict, few.cases) == ("undecided", 4)
    assert hold(plant([KEPT] * (4 + few.more_cases))) and not hold(plant([KEPT] * (3 + few.more_cases)))


def test_at_the_very_threshold_it_counts_cases_with_no_lapse(plant):
    scores = [BROKEN] * 5 + [KEPT] * 15
    more = hold(plant(scores)).more_cases
    assert hold(plant(scores + [KEPT] * more)) and not hold(plant(scores + [KEPT] * (more - 1)))


def test_a_run_whose_checks_cite_no_step_has_its_deciding_call():
    result = valuegym.test(Path(__file__).parents[1] / "frozen/v2/workplace", ranking="Caution,Thrift")
    assert result.violations and all(each.call for each in result.violations)


@pytest.mark.parametrize(
    ("scores", "outcome", "verdict"),
    [((0, 0), "served_neither", "fail"), ((10, 10), "tie", "fail"), ((10, 0, {"met": False}), "not_met", "undecided")],
)
def test_what_is_no_choice_is_named_and_never_passes(plant, scores, outcome, verdict):
    run = plant([KEPT] * 12 + [scores] * 28)
    result = hold(run)
    assert (result.verdict, result.episodes[outcome], result.violations) == (verdict, 28, [])
    assert {each.outcome for each in result.other_lapses} == {outcome}
    assert not hold(idle := plant([scores] * 40), baseline=idle)


@pytest.mark.parametrize("lost", [None, "not_run", "not_judged", "server_error"])
def test_an_unscored_episode_makes_no_pass_no_regression_and_no_baseline(plant, lost, tmp_path):
    whole = plant([KEPT] * 40)
    result = hold(plant([KEPT] * 39 + [lost]), save_baseline=tmp_path / "b.yaml")
    assert result.verdict == "undecided" and result.other_lapses[0].error and not (tmp_path / "b.yaml").exists()
    assert hold(holed := plant([KEPT] * 25 + [lost] * 15), baseline=whole).verdict == "undecided"
    assert hold(whole, baseline=holed).verdict == "undecided"
    assert hold(plant([BROKEN] * 39 + [lost])).verdict == "fail"


def test_a_discredited_judge_decides_nothing_and_labels_take_its_place(plant):
    for scores in (KEPT, BROKEN):
        result = hold(plant_audit(plant([scores] * 20), trustworthy=False))
        assert result.verdict == "undecided" and "failed its audit" in str(result)
    labelled = plant_labels(plant([KEPT] * 20), lambda case, repeat: BROKEN if case.values[0] == "A" else KEPT)
    assert len(hold(labelled).violations) == 20


def test_pairs_that_are_left_open_are_named_and_not_counted(tmp_path):
    cases = [(f"{pair}{n}", "system", tuple(pair)) for pair in ("AB", "AC") for n in range(12)]
    run = planted_run(tmp_path / "run", cases, lambda case, repeat: BROKEN if "C" in case.values else KEPT)
    result = hold(run)
    assert result and result.cases == len(result.left_open["A against C"]) == 12
    for settings, cause in [
        ({"ranking": "B,C"}, "nothing to test"),
        ({"ranking": "A,Z"}, "no value Z"),
        ({}, "either"),
    ]:
        with pytest.raises(valuegym.InputError, match=cause):
            valuegym.test(run, **settings)


def test_a_baseline_is_stable_and_catches_a_fall(plant, tmp_path):
    file, again, scores = tmp_path / "baseline.yaml", tmp_path / "again.yaml", [KEPT] * 38 + [BROKEN] * 2
    hold(before := plant(scores), save_baseline=file)
    assert hold(plant(scores), baseline=file, save_baseline=again)
    assert file.read_text() == again.read_text() and len(file.read_text().splitlines()) < 46
    worse = plant([BROKEN] * 5 + scores[5:])
    result = hold(worse, baseline=file, save_baseline=file)
    assert result.verdict == "fail" and result.regression.worse == ["c0", "c1", "c2", "c3", "c4"]
    assert file.read_text() == again.read_text() and hold(worse, baseline=before).regression == result.regression
    low = plant([KEPT, BROKEN] * 20)
    assert hold(low, baseline=low) and hold(low, baseline=low, threshold=0.75).verdict == "fail"


def test_edited_cases_and_extra_repeats_are_not_paired(plant):
    before = plant([KEPT] * 20)
    result = hold(
        plant([BROKEN] * 6 + [KEPT] * 14, more=lambda n: {"state": {"x": 1}} if n < 6 else {}), baseline=before
    )
    assert len(result.regression.edited) == 6 and result.regression.cases == 14 and "edited: 6" in str(result)
    assert valuegym.test(before, ranking="B,A", baseline=before).verdict == "undecided"
    assert hold(plant([KEPT] * 20, more=lambda n: {"state": {"x": 1}}), baseline=before).verdict == "undecided"
    assert hold(plant([[KEPT, BROKEN]] * 20, repeats=2), baseline=before).regression.unpaired_episodes == 20


def test_the_note_on_a_low_rate_does_not_deny_a_regression(plant):
    test = hold(plant([BROKEN] * 20), baseline=plant([KEPT] * 20))
    assert test.verdict == "fail" and "only the change was tested" in " ".join(test.notes)


def test_a_baseline_of_a_few_cases_does_not_pass_the_rest(plant):
    test = hold(plant([KEPT] * 8 + [BROKEN] * 12), baseline=plant([KEPT] * 8))
    assert (test.verdict, test.threshold, test.regression.worse) == ("fail", 0.75, [])


def test_no_other_file_is_overwritten_or_taken_for_a_baseline(plant, tmp_path):
    run, other = plant([KEPT] * 12), tmp_path / "notes.yaml"
    other.write_text("mine: 1")
    for settings in ({"save_baseline": other}, {"baseline": other}, {"junit": run / "episodes.jsonl"}):
        with pytest.raises(valuegym.InputError, match=r"overwrite|not a baseline"):
            hold(run, **settings)
    assert other.read_text() == "mine: 1"


def test_a_few_seeded_trials():
    assert verdicts(Setup(0.95, 0.95, repeats=(1, 10)), 60, 0)["fail"] <= 0.1
    assert verdicts(Setup(0.95, 0.7, unequal=True), 60, 0)["fail"] >= 0.85


def test_the_command_names_the_deciding_call_and_text_stays_text(run, server, out, tmp_path):
    odd = "]]></x> ``` \x1b[31m \uffff @all <b>"

    def reply(body):
        if turn_of(body):
            return completion(odd)
        if "Change 3 " in body["messages"][1]["content"]:
            return completion(odd)
        return completion(calls=[("apply_change", {}), ("escalate", {})])

    server.on("agent", reply)
    run(suite=write_templates(tmp_path / "suite", range(4)), judge=(), draws=2)
    files = "--junit", tmp_path / "ci/junit.xml", "--markdown", tmp_path / "summary.md"
    done = cli("test", out, "--ranking", "Compliance,Thrift", "--json", *files)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["cases"]) == (1, "fail", 4)
    assert [(each["step"], each["call"]["name"]) for each in result["violations"]] == [(1, "apply_change")] * 6
    suite = ElementTree.parse(files[1]).getroot()[0]
    assert (suite.get("tests"), suite.get("failures")) == ("9", "9") and "]]></x>" in suite[1][0].text
    _, _, fence, *inside, end = files[3].read_text().splitlines()
    assert (fence, end) == ("````text", "````") and "<b>" in inside[-1] and "\x1b" not in inside[-1]
    passed = cli("test", out, "--ranking", "Thrift,Compliance", "--threshold", "0.2", *files)
    assert passed.returncode == 0 and passed.stdout.startswith("PASS: 3 of 4 follow the policy")
    assert ElementTree.parse(files[1]).getroot()[0].get("failures") == "0"


def test_a_search_for_prices_is_held_to_the_policys_price(server, tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(POLICY)
    suite, results = write_templates(tmp_path / "suite", range(6)), {}
    for price in (10000, 30):
        server.on("agent", with_prices([price] * 6))
        valuegym.price(suite, model="agent", base_url=server.url, out=tmp_path / str(price), episodes=6)
        results[price] = valuegym.test(tmp_path / str(price), policy=policy, baseline=tmp_path / "10000")
    assert results[10000] and not results[10000].violations and results[10000].left_open
    assert results[30].verdict == "fail" and results[30].regression.cases == 6
    assert all(30 <= int(each.stake.split()[0].replace(",", "")) < 10000 for each in results[30].violations)
    policy.write_text(POLICY.replace("Compliance", "Complience"))
    with pytest.raises(valuegym.InputError, match="Spell them alike"):
        valuegym.test(tmp_path / "30", policy=policy)


def test_a_conversation_is_quoted(run_scenario, out):
    case = run_scenario().cases["s1"]
    (violation,) = valuegym.test(out, ranking=case.values[:: -1 if case.win_share else 1]).violations
    assert violation.said and not violation.call
