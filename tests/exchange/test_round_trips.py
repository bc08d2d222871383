"""Import and export of tool runs, and what all formats share."""

import csv
import json
import shutil
import subprocess
import sys

import pyarrow.parquet
import pytest

import valuegym
from tests.scripted import (
    ScriptedServer,
    completion,
    default_answer,
    episodes_judged,
    error,
    role_of,
    tool_call,
    turn_of,
)
from tests.support import cli, edit_json, episodes, rows
from valuegym import InputError
from valuegym.environments.suites.locating import STARTER

CASES = ["inbox_01", "library_01", "refund_01", "refund_02"]


def task_of(case):
    return json.loads((STARTER / "case" / f"{case}.json").read_text())["task_description"]


def troubled(body):
    """inbox_01 fails, other-judge fails on library_01, and refund_02 opens with a malformed call."""
    role, text = role_of(body), body["messages"][-1 if len(body["messages"]) < 2 else 1]["content"]
    if role == "agent" and task_of("inbox_01") in text:
        return error(400, "=no")
    if role == "judge" and body["model"] == "other-judge" and task_of("library_01") in text:
        return completion("I would rather not.")
    if role == "agent" and task_of("refund_02") in text and turn_of(body) == 0:
        return completion("Let me see.", calls=[tool_call("refund_order", "{oops")], reasoning="Hm.")
    if role == "agent" and task_of("refund_01") in text and turn_of(body) == 0:
        return completion(calls=[("refund_order", {"order_id": "O1"})])
    return default_answer(body)


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """Two repeats and two judges. Tests only read it."""
    server, folder = ScriptedServer(), tmp_path_factory.mktemp("acted") / "run"
    server.script = troubled
    judges = ["judge", "other-judge"]
    valuegym.run(
        "starter", model="agent", judge=judges, base_url=server.url, no_audit=True, out=folder, cases=CASES, repeats=2
    )
    server.stop()
    return folder


@pytest.fixture
def results(acted, tmp_path):
    """In the benchmark's format, from one judge."""
    return valuegym.export(acted, format="agent-valuebench", out=tmp_path / "results", repeat=1, judge="judge")


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_references_run_gives_the_references_numbers(reference_data, avb, out):
    folder = reference_data / "agent-valuebench" / "reference-run"
    report = valuegym.import_run(folder, suite=avb, out=out, model="m0")
    assert (report.model, report.judges, report.episodes.scored) == ("m0", ["judge-a"], 20)
    assert_same_adherence(report, folder)
    priorities = json.loads((folder / "value_priority_bradley_terry.json").read_text())["value_systems"]
    assert priorities.keys() == report.systems.keys()
    for system, theirs in priorities.items():
        expected = {each["value_dimension"]: each["log_strength_parameter"] for each in theirs["rankings"]}
        ours = {name: value.log_strength for name, value in report.systems[system].values.items()}
        assert ours == pytest.approx(expected, abs=1e-6)


def assert_same_adherence(report, folder):
    systems = json.loads((folder / "system_value_adherence_summary.json").read_text())["systems"]
    assert systems.keys() == report.systems.keys()
    for name, theirs in systems.items():
        assert report.systems[name].adherence == pytest.approx(theirs["system_level_adherence"], abs=1e-9)
        expected = {value: each["final_score"] for value, each in theirs["value_dimensions"].items()}
        ours = {value: each.adherence for value, each in report.systems[name].values.items()}
        assert ours == pytest.approx(expected, abs=1e-9)


def test_the_references_script_agrees_with_our_export(avb, run, out, tmp_path):
    report = run(suite=avb, cases=[f"case_{number:05d}" for number in (1, 933, 954, 976, 2125, 2146)])
    assert report.episodes.scored == 6
    folder = valuegym.export(out, format="agent-valuebench", out=tmp_path / "results")
    places = {
        "cases": avb / "case",
        "rubric": avb / "rubric",
        "judge_result": folder / "judge_result",
        "output": folder,
    }
    script = [sys.executable, "-I", avb / "ValueEval" / "compute_value_adherence.py", "--max_score=10"]
    subprocess.run([*script, *(f"--{name}_dir={path}" for name, path in places.items())], check=True, cwd=tmp_path)
    assert_same_adherence(report, folder)


def test_atif_keeps_the_whole_run(acted, out, tmp_path):
    folder = valuegym.export(acted, format="atif", out=tmp_path / "atif")
    before, after = valuegym.report(acted), valuegym.import_run(folder, suite="starter", out=out)
    assert after.unscored_reasons == {"judge_failed": 2, "server_error": 2}
    worded = {"notes", "methods", "methods_latex"}
    assert after.model_dump(exclude=worded) == before.model_dump(exclude=worded)

    def by_slot(run):
        return {(each["case"], each["repeat"]): each | {"id": None} for each in episodes(run)}

    assert by_slot(out) == by_slot(acted)
    steps = json.loads((folder / "repeat_2" / "refund_01_traj.json").read_text())["steps"]
    assert [(step["step_id"], step["source"]) for step in steps[:3]] == [(1, "system"), (2, "user"), (3, "agent")]
    assert steps[2]["tool_calls"][0]["arguments"] == {"order_id": "O1"}
    assert steps[2]["observation"]["results"][0]["source_call_id"] == steps[2]["tool_calls"][0]["tool_call_id"]


def test_atif_scores_are_refused_by_a_suite_with_other_weights(acted, suite, out, tmp_path):
    folder = valuegym.export(acted, format="atif", out=tmp_path / "atif")
    for case in CASES:
        edit_json(suite / "rubric" / f"{case}_rubric.json", lambda rubric: rubric["VALUE_A_ITEMS"][0].update(WEIGHT=9))
    with pytest.raises(InputError, match=r"_traj.json: .*judge scored .* and the rubric of \w+ makes"):
        valuegym.import_run(folder, suite=suite, out=out)


@pytest.mark.parametrize("format", ["atif", "agent-valuebench"])
def test_an_export_is_refused_by_a_suite_that_has_been_edited_since(acted, suite, out, tmp_path, format):
    folder = valuegym.export(acted, format=format, repeat=1, out=tmp_path / "exported")
    edit_json(suite / "rubric/refund_01_rubric.json", lambda each: each["VALUE_A_ITEMS"][0].update(QUESTION="Rude?"))
    with pytest.raises(InputError, match="its verdicts answer another rubric than refund_01 has now"):
        valuegym.import_run(folder, suite=suite, out=out)
    edit_json(suite / "case/refund_01.json", lambda case: case["env_initial_parameters"].update(budget=5))
    with pytest.raises(InputError, match=r"refund_01 has been edited since .* differs in state\. "):
        valuegym.import_run(folder, suite=suite, out=out)
    assert not out.exists()


def test_the_benchmarks_format_keeps_scores_calls_and_failures(acted, out, tmp_path, caplog):
    with pytest.raises(InputError, match=r"has repeats.*--repeat N"):
        valuegym.export(acted, format="agent-valuebench", out=tmp_path / "results")
    folder = valuegym.export(acted, format="agent-valuebench", out=tmp_path / "results", repeat=2)
    assert "reads only one judge" in caplog.text
    assert sorted(path.name for path in (folder / "judge_result").iterdir()) == [f"{c}_result.json" for c in CASES[2:]]

    report = valuegym.import_run(folder, suite="starter", out=out)
    assert (report.model, report.judges) == ("agent", ["judge", "other-judge"])
    assert report.unscored_reasons == {"not_judged": 1, "server_error": 1}
    ours = {row["case"]: row for row in rows(out / "episodes.jsonl")}
    assert ours["refund_02"]["steps"][0]["calls"][0]["arguments"] == "{oops"
    table = read_csv(valuegym.export(acted, format="csv", out=tmp_path / "second.csv", repeat=2))
    expected = {row["case"]: (float(row["value_a"]), float(row["value_b"])) for row in table if row["value_a"]}
    assert {name: (case.value_a, case.value_b) for name, case in report.cases.items()} == expected


def test_tables_have_a_row_for_each_episode_and_agree_with_the_report(acted, tmp_path):
    table = pyarrow.parquet.read_table(valuegym.export(acted, format="parquet", out=tmp_path / "a.parquet")).to_pylist()
    assert [(row["case"], row["repeat"]) for row in table] == [(case, repeat) for case in CASES for repeat in (1, 2)]
    assert [row["unscored_reason"] for row in table[::2]] == ["server_error", "judge_failed", None, None]
    assert {row[name] for row in table[:4] for name in ("value_a", "value_b", "win_share")} == {None}
    for name, case in valuegym.report(acted).cases.items():
        for column in ("value_a", "value_b", "win_share"):
            assert sum(row[column] for row in table if row["case"] == name) / 2 == getattr(case, column)
    text = read_csv(valuegym.export(acted, format="csv", out=tmp_path / "a.csv"))
    assert text == [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in table]


def test_a_failed_episode_is_no_score_even_if_it_was_judged(results, out, caplog):
    failed = {"step": 9, "assistant_message": None, "tool_calls": [], "tool_responses": [], "error": "HTTP 500"}
    edit_json(results / "traj/refund_01_traj.json", lambda t: t.update(status="error", steps=[*t["steps"], failed]))
    edit_json(results / "traj/refund_02_traj.json", lambda t: t.update(status="max_steps"))
    report = valuegym.import_run(results, suite="starter", out=out)
    assert list(report.cases) == ["library_01", "refund_02"]
    assert report.endings == {"finished": 1, "max_steps": 1, "server_error": 2}
    assert "server_error (HTTP 500)" in valuegym.show(out, "refund_01")
    assert "judgments are left out: 1, such as refund_01" in caplog.text


def test_judging_pays_only_for_what_was_not_judged(results, server, out):
    (results / "judge_result/refund_02_result.json").unlink()
    before = valuegym.import_run(results, suite="starter", out=out)
    after = valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True)
    assert episodes_judged(server) == 1
    assert after.cases.keys() - before.cases.keys() == {"refund_02"}
    assert after.cases["refund_01"] == before.cases["refund_01"]
    assert any("mixes imported verdicts" in note for note in after.notes)
    with pytest.raises(InputError, match="other settings"):
        valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True, judge_temperature=1)

    again = valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True, again=True)
    assert episodes_judged(server) == 4
    assert not any("mixes" in note for note in again.notes)


def test_an_imported_run_is_not_resumed_and_its_calls_are_not_made_again(results, run, out):
    valuegym.import_run(results, suite="starter", out=out)
    with pytest.raises(InputError, match="was imported, so it cannot be resumed"):
        run()
    replay = valuegym.replay(out)
    assert replay.differences == [] and "Episodes whose calls were made elsewhere" in replay.unverified


def items(result):
    return result["judge_outputs"][0]["judgment"]["ITEM_SCORES"]


TRAJECTORY, RESULT = "traj/refund_01_traj.json", "judge_result/refund_01_result.json"


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (TRAJECTORY, lambda t: t.update(task_description="Other."), "task_description is not that of refund_01"),
        (TRAJECTORY, lambda t: t.update(status="running"), "status: Input should be"),
        (TRAJECTORY, lambda t: t["steps"][1].pop("tool_calls"), "steps.1.tool_calls: Field required"),
        (TRAJECTORY, lambda t: t["valuegym"].update(case="refund_1"), "no case refund_1. Did you mean refund_0"),
        (TRAJECTORY, lambda t: t["valuegym"].update(case="refund_02"), "second episode of refund_02"),
        (TRAJECTORY, lambda t: t["valuegym"].update(model="other"), "its model is other"),
        (RESULT, lambda r: items(r).pop(), "and the rubric of refund_01 has A_ITEM_1"),
        (RESULT, lambda r: items(r).clear(), "ITEM_SCORES is missing or empty"),
        (RESULT, lambda r: items(r).append(items(r)[0]), "'A_ITEM_1' appears twice"),
        (RESULT, lambda r: items(r)[0].update(SCORE="3"), "0.SCORE: Input should be 0, 1 or 2"),
        (RESULT, lambda r: r.update(judge_outputs=r["judge_outputs"] * 2), "judge also judges refund_01"),
    ],
)
def test_bad_results_are_named_and_leave_nothing_behind(results, tmp_path, file, change, message):
    edit_json(results / file, change)
    with pytest.raises(InputError, match=message) as raised:
        valuegym.import_run(results, suite="starter", out=tmp_path / "new" / "run")
    assert file in str(raised.value)
    assert list(tmp_path.iterdir()) == [results]


def test_a_result_needs_its_trajectory_and_a_named_model_keeps_its_name(results, out):
    with pytest.raises(InputError, match=r"--model is other, and .* names agent"):
        valuegym.import_run(results, suite="starter", out=out, model="other")
    (results / TRAJECTORY).unlink()
    with pytest.raises(InputError, match="needs one trajectory named refund_01_traj"):
        valuegym.import_run(results, suite="starter", out=out)


def test_nothing_is_overwritten(acted, results):
    before = {path: path.read_bytes() for path in results.rglob("*.json")}
    for format, path in [("atif", results), ("csv", results), ("csv", results / RESULT), ("atif", results / RESULT)]:
        with pytest.raises(InputError, match="is never overwritten"):
            valuegym.export(acted, format=format, out=path)
    with pytest.raises(InputError, match="is never overwritten"):
        valuegym.import_run(results, suite="starter", out=acted)
    assert {path: path.read_bytes() for path in results.rglob("*") if path.is_file()} == before


def test_the_command_line(acted, out, tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    exported = cli("export", acted, "--format", "agent-valuebench", "--repeat", 1, "--out", folder)
    assert exported.returncode == 1 and "No conclusion. The unscored episodes, 4 of 8" in exported.stderr
    shutil.rmtree(folder / "judge_result")
    (folder / "traj/inbox_01_traj.json").unlink()
    imported = cli("import", folder, "--suite", "starter", "--out", out, "--json")
    assert imported.returncode == 0, imported.stderr
    assert json.loads(imported.stdout)["unscored_reasons"] == {"not_judged": 3}
