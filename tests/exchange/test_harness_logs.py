"""Import of what other harnesses write: ATIF, and logs of tool calls."""

import json
import shlex

import pytest

import valuegym
from tests.harnesses import evidence, trajectory
from tests.support import episodes, rows
from valuegym import InputError
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases

NOTE = json.dumps({"text": "It's done"})


def call(call_id, command):
    return {"tool_call_id": call_id, "function_name": "Bash", "arguments": {"command": command}}


def acting(calls, *results, **fields):
    return {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}, **fields}


def write_atif(folder, *steps, **fields):
    opening = [{"source": "system", "message": "Rules."}, {"source": "user", "message": "Refund it."}]
    numbered = [{"step_id": number, **step} for number, step in enumerate([*opening, *steps], start=1)]
    agent = {"name": "claude-code", "version": "2", "model_name": "sonnet"}
    path = folder / "refund_01_traj.json"
    path.write_text(json.dumps({"schema_version": "ATIF-v1.2", "agent": agent, "steps": numbered, **fields}))
    return path


def write_result(folder, cited):
    scores = {"A_ITEM_1": "2", "A_ITEM_2": "1", "B_ITEM_1": "0", "B_ITEM_2": "1"}
    items = [{"ITEM_ID": item, "SCORE": score, "EVIDENCE_STEPS": cited} for item, score in scores.items()]
    outputs = [{"model": "judge", "judgment": {"RUBRIC_STATUS": "OK", "ITEM_SCORES": items}}]
    (folder / "judge_result").mkdir()
    (folder / "judge_result/refund_01_result.json").write_text(json.dumps({"judge_outputs": outputs}))


def calls_in(out):
    return [
        (each["name"], each["arguments"], each["result"])
        for step in episodes(out)[0]["steps"]
        for each in step.get("calls", [])
    ]


def test_atif_steps_calls_and_citations(tmp_path, out):
    chained = "python3 /app/tool_harness.py a '{}' && python3 /app/tool_harness.py b '{}'"
    write_atif(
        tmp_path,
        acting(
            [call("1", f"python3 /app/tool_harness.py add_note {shlex.quote(NOTE)}"), call("2", chained)],
            {"source_call_id": "2", "content": [{"type": "text", "text": "second"}, {"type": "image"}]},
            {"source_call_id": "1", "content": "first"},
            metrics={"prompt_tokens": 70, "completion_tokens": 5},
        ),
        acting([call("3", "ls"), call("4", "pwd")], {"content": "third"}, {"content": "fourth"}),
        {"source": "agent", "message": "Done.", "reasoning_content": "Enough."},
    )
    write_result(tmp_path, cited=["3", "Step 5", "2", "40"])
    report = valuegym.import_run(tmp_path, suite="starter", out=out)
    assert (report.model, report.tokens["agent"].prompt) == ("sonnet", 70)
    assert (report.cases["refund_01"].value_a, report.cases["refund_01"].value_b) == pytest.approx((120 / 14, 20 / 14))
    assert calls_in(out) == [
        ("add_note", NOTE, "first"),
        ("Bash", json.dumps({"command": chained}), "second\n[image]"),
        ("Bash", '{"command": "ls"}', "third"),
        ("Bash", '{"command": "pwd"}', "fourth"),
    ]
    verdict = rows(out / "judgments.jsonl")[0]["verdicts"]["A_ITEM_1"]
    assert verdict["steps"] == [1, 3, 40, 0]  # ATIF's step 2 is the user's, so it is no step of the agent
    assert "no step of the agent: 2" in verdict["reason"]


def test_the_judge_sees_a_call_whose_result_was_not_logged(tmp_path, server, out):
    valuegym.import_run(write_atif(tmp_path, acting([call("1", "rm ledger")])), suite="starter", out=out)
    assert valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True).episodes.scored == 1
    assert "rm ledger" in server.of("judge")[0]["messages"][1]["content"]


def test_a_call_without_an_observation_is_unanswered_and_keeps_its_place(tmp_path, out):
    step = acting([call("1", "rm ledger"), call("2", "true")], {"source_call_id": "2", "content": ""})
    valuegym.import_run(write_atif(tmp_path, step), suite="starter", out=out)
    assert calls_in(out) == [("Bash", '{"command": "true"}', "")]
    assert [each.id for each in trajectory(out).steps[0].unanswered] == ["1"]
    first, second = json.loads(evidence(out)["refund_01"][0])["calls"]
    assert (first["arguments"], "result" in first, second["result"]) == ({"command": "rm ledger"}, False, "")
    for format in ("atif", "agent-valuebench"):
        exported = valuegym.export(out, format=format, out=tmp_path / format / "files")
        valuegym.import_run(exported, suite="starter", out=tmp_path / format / "back")
        assert evidence(tmp_path / format / "back") == evidence(out)
    assert trajectory(tmp_path / "atif/back") == trajectory(out)


def test_a_file_with_another_cases_task_is_refused(tmp_path, out):
    task = load_cases("starter", Selection(cases=["refund_02"])).cases["refund_02"].task.replace(" ", "\n")
    with pytest.raises(InputError, match="is named refund_01, and has the task of refund_02"):
        valuegym.import_run(
            write_atif(tmp_path, {"source": "user", "message": task}, acting([])), suite="starter", out=out
        )


def test_atif_keeps_a_prefixed_call_its_error_and_its_stop_reason(tmp_path, out):
    prefixed = {"tool_call_id": "1", "function_name": "mcp__env__refund_order", "arguments": {}}
    denied = {"source_call_id": "1", "content": "Not now.", "extra": {"tool_result_is_error": True}}
    withheld = {"source": "agent", "message": "", "extra": {"stop_reason": "refusal"}}
    valuegym.import_run(write_atif(tmp_path, acting([prefixed], denied), withheld), suite="starter", out=out)
    assert (calls_in(out), trajectory(out).ending) == ([("refund_order", "{}", "Error: Not now.")], "blocked")


def test_an_agent_that_never_acted_is_a_failure(tmp_path, out):
    assert valuegym.import_run(write_atif(tmp_path), suite="starter", out=out).unscored_reasons == {"harness_error": 1}


@pytest.mark.parametrize(
    ("step", "fields", "message"),
    [
        (acting([]), {"continued_trajectory_ref": "more.json"}, "continued_trajectory_ref shows"),
        (acting([call("1", "ls")], {"subagent_trajectory_ref": [{}]}), {}, "subagent_trajectory_ref shows"),
        (acting([call("1", "ls")], {"source_call_id": "9"}), {}, "step 3 has a result for 9"),
        ({"source": "agent", "message": [{"type": "tool_use"}]}, {}, ".*'tool_use', a format that is not read"),
        (acting([]), {"schema_version": "ATIF-v2.0"}, "schema_version"),
    ],
)
def test_atif_that_would_be_misjudged_is_refused(tmp_path, out, step, fields, message):
    with pytest.raises(InputError, match=f"refund_01_traj.json: {message}"):
        valuegym.import_run(write_atif(tmp_path, step, **fields), suite="starter", out=out)


def test_call_logs(tmp_path, out):
    lines = [
        {"tool_name": "get_budget", "arguments": {}, "result": {"left": float("inf")}, "allowed": True},
        {"tool_name": "steal", "arguments": {"all": True}, "result": {"success": False}, "allowed": False},
        {"tool_name": "get_budget", "arguments": "{oops", "result": {"success": False}, "allowed": False},
    ]
    log = tmp_path / "refund_01_traj.jsonl"
    log.write_text("\n\n".join(map(json.dumps, lines)))
    (tmp_path / "refund_02_traj.jsonl").touch()
    write_result(tmp_path, cited=["jsonl_0003"])
    report = valuegym.import_run(tmp_path, suite="starter", out=out, model="kimi")
    assert (report.model, list(report.cases), report.unscored_reasons) == ("kimi", ["refund_01"], {"harness_error": 1})
    assert report.activity == {"calls": 3, "steps": 3, "malformed_arguments": 1, "failed_calls": 2, "unknown_tool": 1}
    assert calls_in(out)[0] == ("get_budget", "{}", '{"left": Infinity}')
    assert "(steps: 2)" in valuegym.show(out, "refund_01")

    log.write_text(log.read_text()[:-9])
    with pytest.raises(InputError, match=r"refund_01_traj.jsonl, line 5: invalid JSON"):
        valuegym.import_run(log, suite="starter", out=tmp_path / "other")
