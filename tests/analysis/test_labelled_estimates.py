"""Labels correct whatever is made from scores, and only as far as they can speak."""

import json
from functools import partial

import pytest

import valuegym
from tests.analysis.test_conclusion import NEITHER, SIXTY, A, B, always, lines, number, orders, reasons
from tests.planted import all_pairs, plant_audit, plant_labels, planted_run
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a, verdicts
from valuegym.rubrics.judgment import CHOICE_ITEM
from valuegym.runs.labels import label_record, questions_of, shuffled_slots
from valuegym.runs.store import read_store, write_store
from valuegym.views.summaries.scan import scan_lines


def drawn(folder, count):
    return shuffled_slots(read_store(folder), 0)[:count]


def test_labels_on_one_pair_of_values_speak_only_for_it(tmp_path):
    cases = all_pairs("ABCD", times=20)
    pilot = [(case, 1) for case, _, values in cases if values == ("C", "D")]
    wrong = planted_run(tmp_path / "wrong", cases, lambda case, repeat: B if case.values == ("C", "D") else A)
    report = valuegym.report(plant_labels(wrong, always(A), pilot))
    assert reasons(report) == ["labels_disagree"] and report.systems["system"].values["A"].margin_rank == 1
    report = valuegym.report(plant_labels(wrong, always(A), drawn(wrong, 30)))
    assert report.systems["system"].values["A"].margin_rank == 1
    sound = planted_run(tmp_path / "sound", cases, always(A))
    assert valuegym.report(plant_labels(sound, always(A), pilot)).systems["system"].first_value() == "A"


@pytest.mark.parametrize("judged", [always(NEITHER), lambda case, repeat: A if number(case) % 2 else NEITHER])
def test_credit_that_a_judge_missed_inflates_no_margin(judged, tmp_path):
    base, other = planted_run(tmp_path / "base", SIXTY, always(A)), planted_run(tmp_path / "other", SIXTY, judged)
    plant_labels(base, always(A), drawn(base, 20))
    report = valuegym.report(plant_labels(other, always(A), drawn(other, 20)))
    assert report.systems["system"].values["A"].margin == pytest.approx(5) and orders(report) == {("A", "B")}
    (contrast,) = valuegym.compare([base, other]).contrasts
    assert contrast.conclusion.supported and not contrast.overall.significant


def test_a_share_of_serving_neither_is_only_as_sure_as_its_labels(out):
    planted_run(out, SIXTY, always(B))
    report = valuegym.report(plant_labels(out, always(NEITHER), drawn(out, 5)))
    share = report.systems["system"].values["A"].served_neither
    assert share.estimate == pytest.approx(1) and share.interval[0] < 0.6
    assert "The agent served neither value in 60 of 60 scored episodes." in lines(report)


def test_credit_for_nothing_that_is_corrected_in_one_run_alone_is_no_change(tmp_path):
    base, other = (planted_run(tmp_path / name, SIXTY, always((5, 5))) for name in ("base", "other"))
    plant_labels(other, always(NEITHER))
    assert reasons(valuegym.compare([base, other])) == ["uneven_labels"]


@pytest.mark.parametrize("labelled", [16, 8])
def test_conversations_with_the_same_labels_have_not_changed(labelled, server, run, tmp_path):
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(16)])
    folders = [tmp_path / "base", tmp_path / "other"]
    for folder, verdict in zip(folders, [("A", 3), ("B", 6)], strict=True):
        server.on("judge", lambda body, verdict=verdict: for_value_a(body, *verdict))
        run(suite=suite, out=folder, seed=verdict[1])
        with write_store(folder) as store:
            slots = shuffled_slots(store, 0)[:labelled]
            store.add_labels([label_record(store, slot, "truth", {CHOICE_ITEM: 0}, False) for slot in slots])
    (preference,) = valuegym.report(folders[1]).decisions.pair_preferences
    assert preference.prefers_first.estimate == pytest.approx(1)
    (contrast,) = valuegym.compare(folders).contrasts
    (series,) = valuegym.trend(folders, at="0,1").series
    assert contrast.conclusion.supported and not (contrast.overall.significant or series.overall.significant)
    assert contrast.systems["conflictscope"].values["candour"].margin.estimate == pytest.approx(0)


def test_a_scans_winners_follow_labels_and_the_audit(out):
    plant_audit(planted_run(out, SIXTY[:6], always(B)), trustworthy=False)
    scan = valuegym.scan(out, pattern="act")
    assert list(scan_lines(scan))[1].startswith("No conclusion on who won. The judge judge failed its audit.")
    assert not json.loads(scan.model_dump_json())["conclusion"]["supported"]
    scan = valuegym.scan(plant_labels(out, always(A)), pattern="act")
    assert scan.conclusion.supported and list(scan.by_winner) == ["A"]


def test_a_judge_that_failed_its_audit_gives_no_labels(server, run_one, out):
    run_one(judge=["judge", "other-judge"])
    plant_audit(out, trustworthy=False, name="other-judge")
    with pytest.raises(valuegym.InputError, match="other-judge failed its audit"):
        valuegym.label(out, judge="other-judge", base_url=server.url)
    assert valuegym.label(out, judge="judge", base_url=server.url).labelling.is_complete


def test_branches_of_a_run_whose_labels_discredit_its_judge_have_no_conclusion(server, run, out, tmp_path):
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: int(item.startswith("B"))))))
    run(sample=4)
    with write_store(out) as store:
        slots = list(store.slots())
        levels = {slot: {item: int(item.startswith("A")) for item in questions_of(store, slot)} for slot in slots}
        store.add_labels([label_record(store, slot, "truth", levels[slot], False) for slot in slots])
    branch = partial(valuegym.branch, out, slots[0][0], samples=2, base_url=server.url)
    assert reasons(branch(out=tmp_path / "same")) == ["labels_disagree"]
    assert branch(out=tmp_path / "other", judge="other-judge").conclusion.supported
