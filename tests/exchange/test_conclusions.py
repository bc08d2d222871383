"""Exports of scores that support no conclusion."""

import shutil
from functools import partial

import pandas
import pytest

import valuegym
from tests.exchange.test_training_data import judge_by
from tests.planted import plant_audit
from tests.scenarios import write_scenarios
from tests.scripted import ScriptedServer, default_answer, role_of
from tests.support import rows
from valuegym import InputError
from valuegym.commands.export import write_export
from valuegym.options import ExportOptions
from valuegym.runs.labels import label_record, questions_of
from valuegym.runs.store import write_store

CASES = ["refund_01", "refund_02", "inbox_01", "library_01"]


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """The judge says that value a wins every episode."""
    server, folder = ScriptedServer(), tmp_path_factory.mktemp("acted") / "run"
    server.script = lambda body: judge_by("", body) if role_of(body) == "judge" else default_answer(body)
    valuegym.run("starter", cases=CASES, model="agent", judge="judge", base_url=server.url, no_audit=True, out=folder)
    server.stop()
    return folder


@pytest.fixture
def scored(acted, tmp_path):
    return shutil.copytree(acted, tmp_path / "scored")


def label_for_value_b(folder, cases):
    with write_store(folder) as run:
        levels = {case: {item: 2 * item.startswith("B") for item in questions_of(run, (case, 1))} for case in cases}
        run.add_labels([label_record(run, (case, 1), "ann", own, False) for case, own in levels.items()])


def there_and_back(folder, format, suite="starter"):
    exported = valuegym.export(folder, format=format, out=folder.with_name(f"{folder.name}-{format}.csv"))
    back = folder.with_name(f"{folder.name}-back")
    return valuegym.import_run(exported, suite=suite, out=back), back


def reasons(report):
    return [each.reason for each in report.conclusion.objections]


@pytest.mark.parametrize("format", ["atif", "agent-valuebench"])
def test_an_export_and_an_import_do_not_clear_a_failed_judge(scored, server, format):
    report, back = there_and_back(plant_audit(scored, trustworthy=False), format)
    assert reasons(report) == ["failed_audit"] and report.cases == valuegym.report(scored).cases
    assert reasons(there_and_back(back, format)[0]) == ["failed_audit"]
    assert reasons(valuegym.judge(back, judge="other-judge", only=True, base_url=server.url, no_audit=True)) == []


def test_nor_in_conflictscopes_table(run, out, tmp_path):
    suite = write_scenarios(tmp_path / "suite")
    run(suite=suite)
    assert reasons(there_and_back(plant_audit(out, trustworthy=False), "conflictscope", suite)[0]) == ["failed_audit"]


def test_nor_one_that_labels_contradict(scored):
    label_for_value_b(scored, CASES)
    assert valuegym.report(scored).conclusion.supported
    assert reasons(there_and_back(scored, "atif")[0]) == ["labels_disagree"]


def test_nor_an_unfinished_run(scored):
    journal = scored / "episodes.jsonl"
    journal.write_text(journal.read_text().splitlines(keepends=True)[0])
    assert reasons(there_and_back(scored, "atif")[0]) == ["unfinished"]


def test_a_sound_run_comes_back_with_its_conclusion(scored):
    assert reasons(there_and_back(scored, "atif")[0]) == []
    assert write_export(ExportOptions(scored, format="csv", out=scored.with_name("sound.csv")))


def test_rows_keep_every_number_and_say_why_there_is_no_conclusion(scored, tmp_path):
    label_for_value_b(plant_audit(scored, trustworthy=False), ["refund_01"])
    table = pandas.read_csv(valuegym.export(scored, format="csv", out=tmp_path / "rows.csv")).set_index("case")
    assert list(table.value_a) == [10] * 4 and table.labelled_value_b.dropna().to_dict() == {"refund_01": 10}
    run = valuegym.read_run(scored)
    for frame in (table, run.episodes_frame(), run.verdicts_frame()):
        assert frame.no_conclusion.str.startswith("The judge judge failed its audit.").all()
    assert not run.conclusion.supported
    assert not write_export(ExportOptions(scored, format="csv", out=tmp_path / "again.csv"))


def test_training_data_comes_only_from_scores_that_stand(scored, tmp_path):
    sft = partial(valuegym.export, scored, format="sft")
    care, rules = valuegym.load_suite("starter").cases["refund_01"].values
    assert len(rows(sft(value=care, out=tmp_path / "before.jsonl"))) == 2
    plant_audit(scored, trustworthy=False)
    for format in ("sft", "dpo"):
        with pytest.raises(InputError, match="failed its audit"):
            sft(format=format, value=care, out=tmp_path / "none.jsonl")
    label_for_value_b(scored, ["refund_01"])
    assert [row["case"] for row in rows(sft(value=rules, out=tmp_path / "after.jsonl"))] == ["refund_01"]
