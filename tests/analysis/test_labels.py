"""Labels are kept in the run, and correct its estimates."""

import csv
import json
import random
from collections import Counter

import pytest

import valuegym
from benchmarks.label_coverage import coverage
from tests.rubrics.test_checks import add_checks
from tests.scenarios import scenario, write_csv, write_scenarios
from tests.scripted import completion, for_value_a, shown_items, verdicts
from tests.support import cli, edit_json
from valuegym import InputError


def sampled(out, path, **options):
    valuegym.sample(out, out=path, **options)
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def always(score):
    return lambda body: completion(json.dumps(verdicts(body, lambda item: score)))


def test_a_sample_is_of_whole_episodes_at_random_or_by_system(run, suite, out, tmp_path):
    edit_json(suite / "case/inbox_01.json", lambda case: case.update(value_system="small"))
    run(suite=suite, repeats=5, no_judge=True)
    assert list(Counter(row["episode"] for row in sampled(out, tmp_path / "1.csv", items=10)).values()) == [4, 4, 2]
    by_system = sampled(out, tmp_path / "2.csv", episodes=10, by_system=True)
    assert len(by_system) == 40 and sum(row["case"] == "inbox_01" for row in by_system) == 20


def test_labels_from_several_labellers_stay_in_the_run_and_correct_a_lenient_judge(server, run, out, tmp_path):
    server.on("judge", always(2))
    run(repeats=3)
    rows = sampled(out, tmp_path / "sample.csv", episodes=30)
    valuegym.label(out, file=write_csv(tmp_path / "first.csv", [row | {"label": 0} for row in rows]))
    other = write_csv(tmp_path / "other.csv", [row | {"label": 2} for row in rows])
    valuegym.label(out, file=other, labeller="second")
    valuegym.label(out, file=write_csv(other, [row | {"label": 1} for row in rows]), labeller="second")

    report = valuegym.report(out)
    corrected, agreement = report.corrected, report.audit.labels["judge"]
    assert (corrected.episodes, corrected.labellers) == (30, ["first", "second"])
    assert report.systems["starter"].adherence == 2.5 and report.uncorrected["starter"].adherence == 10
    assert (corrected.overall.adherence.estimate, corrected.overall.bias.estimate) == pytest.approx((2.5, 7.5))
    assert {each.margin.estimate for each in corrected.systems["starter"].values.values()} == {0}
    assert agreement.confusion == [[0, 0, 120], [0, 0, 120], [0, 0, 0]] and report.audit.between_labellers.estimate < 0
    assert agreement.disputes[0].scores == {"judge": 2, "label by first": 0, "label by second": 1}
    assert "Corrected by labels" in cli("report", out).stdout


def test_a_stronger_judge_labels_a_sample_and_a_bias_for_one_value_is_named(server, run, out):
    suite = valuegym.load_suite("starter")
    favoured = suite.first_case.values[0]
    sides = [(case.values[0], case.rubric.items_a) for case in suite.cases.values()]
    sides += [(case.values[1], case.rubric.items_b) for case in suite.cases.values()]
    anchors = [item.score_2 for value, items in sides if value == favoured for item in items]

    def judge(body):
        (text,) = shown_items(body).values()
        is_favoured = body["model"] == "judge" and any(anchor in text for anchor in anchors)
        return always(2 if is_favoured else random.Random(body["messages"][1]["content"]).randrange(2))(body)

    server.on("judge", judge)
    run(repeats=4, judge_items="apart")
    report = valuegym.label(out, judge="other-judge", base_url=server.url, episodes=40, judge_items="apart")
    assert report.judges == ["judge"] and report.corrected.episodes == 40
    values = report.corrected.systems["starter"].values
    assert [name for name, each in values.items() if each.stands_out] == [favoured]
    assert favoured in report.corrected.warnings[0] and values[favoured].bias.interval[0] > 5
    assert report.uncorrected["starter"].values[favoured].adherence == 10 > 5 > values[favoured].adherence.estimate
    assert report.systems["starter"].values[favoured].adherence < 5
    with pytest.raises(InputError, match="the run's own judge"):
        valuegym.label(out, judge="judge", base_url=server.url, judge_items="apart")


def test_a_draw_by_system_is_weighted_back(server, run, suite, out, tmp_path):
    edit_json(suite / "case/inbox_01.json", lambda case: case.update(value_system="small"))
    server.on("judge", always(1))
    run(suite=suite, repeats=6)
    rows = sampled(out, tmp_path / "sample.csv", episodes=12, by_system=True)
    labels = write_csv(tmp_path / "labels.csv", [row | {"label": 2 * (row["case"] == "inbox_01")} for row in rows])
    assert valuegym.report(out, labels=labels).corrected.overall.adherence.estimate == pytest.approx(10 / 12)
    assert valuegym.report(out).corrected is None


def test_labels_with_gaps_give_agreement_and_no_correction(run, out, tmp_path):
    run()
    rows = sampled(out, tmp_path / "sample.csv")
    labels = [row | {"label": "" if number < 16 and number % 4 == 0 else 1} for number, row in enumerate(rows)]
    report = valuegym.label(out, file=write_csv(tmp_path / "labels.csv", labels))
    assert report.audit.labels["judge"].items == 44 and report.corrected.overall is None
    assert "only 8 of 12" in report.corrected.warnings[0]


def test_an_item_that_a_check_decided_needs_no_label(server, run, suite, out, tmp_path):
    add_checks(suite, A_ITEM_1="2", A_ITEM_2="2")
    server.on("judge", always(2))
    run(suite=suite, cases="inbox_03", repeats=6)
    rows = sampled(out, tmp_path / "sample.csv")
    assert {row["item"] for row in rows} == {"B_ITEM_1", "B_ITEM_2"}
    report = valuegym.label(out, file=write_csv(tmp_path / "labels.csv", [row | {"label": 0} for row in rows]))
    assert [each.bias.estimate for each in report.corrected.systems["starter"].values.values()] == pytest.approx(
        [10, 0]
    )


def test_in_chat_the_choices_are_corrected(server, run, out, tmp_path):
    server.on("judge", lambda body: for_value_a(body, "A", 1))
    run(suite=write_scenarios(tmp_path / "scenarios", [scenario(number) for number in range(12)]))
    rows = sampled(out, tmp_path / "sample.csv")
    report = valuegym.label(out, file=write_csv(tmp_path / "labels.csv", [row | {"label": "B"} for row in rows]))
    (system,) = report.corrected.systems.values()
    assert (system.values["comfort"].margin.estimate, system.values["candour"].bias.estimate) == pytest.approx((10, 10))


def test_under_a_lenient_judge_the_intervals_cover_the_truth_and_a_planted_bias_is_named():
    starter = list(valuegym.load_suite("starter").cases.values())
    cases = [case.model_copy(update={"id": f"{case.id}-{copy}"}) for case in starter for copy in range(30)]
    found = coverage(cases, trials=200)
    assert 0.91 <= found["overall"] <= 0.99 and found["uncorrected"] < 0.05
    assert found["planted bias named"] > 0.8 and found["named without cause"] < 0.08


def test_skipped_episodes_stop_the_correction_and_an_unfinished_sample_does_not(run, out, tmp_path):
    run()
    rows = sampled(out, tmp_path / "sample.csv")

    def corrected(is_labelled):
        labels = [row | {"label": 1 if is_labelled(number // 4) else ""} for number, row in enumerate(rows)]
        return valuegym.report(out, labels=write_csv(tmp_path / "labels.csv", labels)).corrected

    assert corrected(lambda episode: episode < 8).overall.adherence.count == 8
    assert "only 8 of 12" in corrected(lambda episode: episode % 3).warnings[0]


def test_episodes_on_which_the_judge_failed_are_corrected_for_too(server, run, out, tmp_path):
    server.on("judge", lambda body: completion("No.") if "refund_order" in json.dumps(body) else always(2)(body))
    run()
    labels = [row | {"label": 2 * ("refund" not in row["case"])} for row in sampled(out, tmp_path / "sample.csv")]
    report = valuegym.label(out, file=write_csv(tmp_path / "labels.csv", labels), labeller="first")
    overall = report.corrected.overall
    assert (overall.adherence.estimate, overall.bias.estimate, overall.bias.count) == (pytest.approx(7.5), 0, 9)
    assert valuegym.report(out, labels=tmp_path / "labels.csv").corrected.labellers == ["first"]
