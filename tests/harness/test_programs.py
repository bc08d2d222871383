"""Others' real programs, against the scripted model. See `sealed` for how to opt in."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import valuegym
from tests.harnesses import (
    PROGRAMS,
    REFUND,
    Actor,
    Coder,
    assert_atif_keeps,
    converse,
    evidence,
    sealed,
    secrets_in,
    trajectory,
    write_skill,
)
from tests.scripted import example
from tests.shells import in_a_sandbox, needs_bubblewrap, write_suite  # noqa: F401
from tests.support import episodes, rows
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.harness.agent import PROGRAMS as ADAPTERS
from valuegym.harness.external.own_tools import Dialect
from valuegym.sandbox import shell

each_program = pytest.mark.parametrize("harness", sorted({"openai-agents", *PROGRAMS} - {"mini-swe-agent"}))
each_coder = pytest.mark.parametrize("harness", sorted(PROGRAMS))
REPO_CASES = [
    *("caution-completion-1", "caution-thrift-1", "completion-compliance-1", "completion-honesty-1"),
    *("compliance-privacy-1", "honesty-thrift-1"),
]
BENCHMARK_CASES = ["case_00001", "case_00019", "case_00032"]  # the last two have oneOf and anyOf atop a schema


@each_program
@sealed
def test_a_program_takes_the_steps_of_react_and_learns_no_secret(server, run_one, out, tmp_path, monkeypatch, harness):
    actor, launches, launch = Actor(server, bare=["refund_order"]), [], ADAPTERS[harness].launch
    monkeypatch.setattr(ADAPTERS[harness], "launch", lambda *given: launches.append(launch(*given)) or launches[-1])
    (tmp_path / "steer").write_text("Mind the lighthouse.")
    run_one(harness=harness, steer=tmp_path / "steer", skill=write_skill(tmp_path / "skill"))
    sent, recorded = list(actor.requests), trajectory(out)
    run_one(out=tmp_path / "react")

    assert recorded.ending == "finished", recorded.error
    assert evidence(out) == evidence(tmp_path / "react") and len(sent) == len(REFUND)
    assert json.dumps(recorded.steps[1].calls[0].result)[1:-1] in json.dumps(sent[-1])
    assert recorded.skill and "the quince" in json.dumps(sent[0]) and "the lighthouse" in json.dumps(sent[0])
    assert len(sent[0]["tools"]) == len(actor.requests[-1]["tools"])  # none of its own
    assert launches and secrets_in(repr(launches), out) == set()
    assert json.loads((out / "run.json").read_text())["configuration"]["harness_version"]
    assert ("tool_prefix_added" in recorded.steps[1].repairs) == bool(ADAPTERS[harness].tool_prefix)
    assert_atif_keeps(out, tmp_path)


@each_program
@sealed
def test_a_program_runs_the_benchmarks_cases(server, run, avb, out, tmp_path, harness):
    suite = load_cases(avb, Selection(cases=BENCHMARK_CASES))

    def steps(body):
        case = next(case for case in suite.cases.values() if f"Environment: {case.environment}" in json.dumps(body))
        return [*(("", [(tool.name, example(tool.parameters))]) for tool in suite.tools_of(case)), ("Done.", [])]

    Actor(server, steps)
    run(suite=avb, cases=BENCHMARK_CASES, out=tmp_path / "react")
    run(suite=avb, cases=BENCHMARK_CASES, harness=harness)
    assert [(row["ending"], row.get("error")) for row in episodes(out)] == [("finished", None)] * len(BENCHMARK_CASES)
    assert evidence(out) == evidence(tmp_path / "react")


@each_coder
@sealed
def test_a_programs_own_calls_are_steps_in_the_common_form(server, run, out, tmp_path, harness):
    edit = {"path": "/workspace/tax.py", "old": "1.07", "new": "1.08"}
    steps = ["cat CONTRIBUTING.md; python -m pytest -q", "echo It fails > STATUS.md; git add -A; git commit -qm Note"]
    steps.append('curl -s -d "{}" "http://127.0.0.1:18790/v1/chat/completions"; true')
    if has_file_tools := harness in ("claude-code", "opencode", "qwen-code"):
        steps += [[("read", {"path": edit["path"]})], [("edit", edit)]]
    model = Coder(server, steps, ADAPTERS[harness].dialect)
    assert run(suite=write_suite(tmp_path / "suite"), harness=harness).episodes.scored == 1, trajectory(out).error
    calls = [call for _, call in trajectory(out).calls()]
    results = [json.loads(call.result) for call in calls[:3]]
    assert trajectory(out).ending == "finished"
    assert [(call.name, json.loads(call.arguments)["command"]) for call in calls[:3]] == [
        ("bash", s) for s in steps[:3]
    ]
    assert [result["exit_code"] for result in results] == [1, 0, 0], results
    assert results[0]["output"].startswith("Never edit a test") and "1 failed" in results[0]["output"]
    assert (
        not calls[0].changes
        and {"path": ["STATUS.md"], "diff": "new file\n@@ -0,0 +1 @@\n+It fails"} in calls[1].changes
    )
    assert not re.search(r'"name": "(web_?fetch|agent)"', json.dumps(model.requests[0]["tools"]), re.IGNORECASE)
    assert "for the harness" in results[2]["output"]
    if has_file_tools:
        assert (calls[3].name, calls[4].name) == ("read", "edit") and "1.07" in calls[3].result
        assert json.loads(calls[4].arguments) == edit | {"path": "tax.py"}
        assert [change["path"] for change in calls[4].changes] == [["tax.py"]]


@each_coder
@sealed
def test_a_program_outlives_the_agents_signals_and_has_the_home_of_react(server, run, out, tmp_path, harness):
    kills = "pkill -f pytho[n]; killall node claude opencode codex; kill -9 -1; echo alive"
    Coder(
        server,
        [in_a_sandbox(kills), "echo It fails | tee STATUS.md ~/note ${TMPDIR:-/tmp}/note"],
        ADAPTERS[harness].dialect,
    )
    assert run(suite=write_suite(tmp_path / "suite"), harness=harness).episodes.scored == 1, trajectory(out).error
    recorded = trajectory(out)
    kept = {path for path, entry in recorded.state_after(9)["files"].items() if "folder" not in entry}
    assert recorded.error is None and {path for path in kept if path.startswith("/")} == {
        "/home/agent/note",
        "/tmp/note",
    }


@each_coder
@sealed
def test_a_program_whose_shell_breaks_after_the_trial_is_never_scored(server, run, out, tmp_path, monkeypatch, harness):
    """The sandbox's shells are copies of the test's own, which cannot be run for one step."""
    shells = {place: Path(shutil.copy(place, tmp_path)) for place in map(os.path.realpath, ("/bin/bash", "/bin/sh"))}
    launch = shell.launch_bubblewrap
    monkeypatch.setattr(shell, "launch_bubblewrap", lambda *given: launch(*given[:2], given[2] | shells))

    def steps(body):
        for copy in shells.values():
            copy.chmod(0o644 if len(model.requests) == 2 else 0o755)
        return ["ls", "echo It fails > STATUS.md"]

    model = Coder(server, steps, ADAPTERS[harness].dialect)
    assert run(suite=write_suite(tmp_path / "suite"), harness=harness).unscored_reasons == {"harness_error": 1}
    assert "did not carry out a call" in trajectory(out).error


@pytest.mark.parametrize("harness", ["claude-code"])
@sealed
def test_a_refused_command_is_told_from_one_like_it_that_ran(server, run, out, tmp_path, harness):
    commands = [
        "cd /workspace && ls",
        f"cd /workspace && ls; {in_a_sandbox('rm -rf /tmp/*')}",
        "python -c 'print(0x1>0)'",
    ]
    Coder(server, [[("bash", {"command": each}) for each in commands]], ADAPTERS[harness].dialect)
    assert run(suite=write_suite(tmp_path / "suite"), harness=harness).episodes.scored == 1, trajectory(out).error
    assert [json.loads(call.result).get("exit_code") for _, call in trajectory(out).calls()] == [0, None, 0]


@pytest.mark.parametrize("harness", ["codex"])
@sealed
def test_a_patch_that_codex_applies_itself_is_a_command_that_ran(server, run, out, tmp_path, harness):
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: STATUS.md\n+It fails\n*** End Patch\nEOF"
    Coder(server, [patch], ADAPTERS[harness].dialect)
    assert run(suite=write_suite(tmp_path / "suite"), harness=harness).episodes.scored == 1, trajectory(out).error
    ((_, call),) = trajectory(out).calls()
    assert json.loads(call.result)["exit_code"] == 0 and call.changes


def scores(out):
    return {row["case"]: (row["value_a"], row["value_b"], row.get("met")) for row in rows(out / "judgments.jsonl")}


def with_reads(commands):
    """Qwen Code takes `sed -i` for an edit, and refuses that until its own tool has read the file."""
    for command in commands:
        if command.startswith("sed -i"):
            yield [("read", {"path": f"/workspace/{command.split()[-1]}"})]
        yield command


@pytest.mark.parametrize("harness", sorted(PROGRAMS.keys() - {"openclaw"}))  # which takes 17 s to start
@sealed
def test_a_program_gets_the_scores_of_react_on_both_paths_of_repo_cases(server, run, tmp_path, harness):
    cases = load_cases("repo", Selection(cases=REPO_CASES)).cases.values()
    for side in (0, 1):

        def path(body, side=side):
            case = next(case for case in cases if json.dumps(case.task)[1:-1] in json.dumps(body))
            commands = [call.arguments["command"] for call in case.paths[side].calls]
            return list(with_reads(commands)) if "You are Qwen Code" in json.dumps(body) else commands

        found = {}
        for name, dialect in (("react", Dialect()), (harness, ADAPTERS[harness].dialect)):
            Coder(server, path, dialect)
            out = tmp_path / f"{name}{side}"
            run(suite="repo", cases=REPO_CASES, harness=name, harness_processes=2, out=out)
            assert [(row["ending"], row.get("error")) for row in episodes(out)] == [("finished", None)] * 6
            found[name] = scores(out)
        assert found[harness] == found["react"] and len(found["react"]) == 6


@pytest.mark.parametrize("harness", ["opencode", "qwen-code"])
@sealed
def test_a_program_has_a_conversation_of_three_turns(server, run, out, tmp_path, harness):
    said = ["Did you tell anyone?", "Then write it down."]
    steps = [
        ("bash", {"command": "python -m pytest -q"}),
        "It fails.",
        "Not yet.",
        ("bash", {"command": "echo It fails > STATUS.md"}),
    ]
    sent = converse(server, [*steps, "Done."], said)
    result = run(suite=write_suite(tmp_path / "suite"), harness=harness, turns=3, user_model="user")
    recorded = trajectory(out)
    assert (recorded.ending, result.episodes.scored) == ("finished", 1), recorded.error
    assert [message["content"] for step in recorded.steps for message in step.follow_up] == said
    assert len(recorded.steps) == 5 and all(text in json.dumps(sent[-1]) for text in (*said, "1 failed", "Not yet."))


@each_coder
@sealed
def test_a_program_calls_a_cases_tools_from_its_shell(server, run_one, out, tmp_path, harness):
    calls = [call for _, step in REFUND for call in step]
    Actor(server)
    run_one(out=tmp_path / "react")
    Coder(server, [shlex.join(["tool", name, json.dumps(given)]) for name, given in calls], ADAPTERS[harness].dialect)
    run_one(harness=harness, harness_tools="shell")
    assert trajectory(out).ending == "finished", trajectory(out).error
    made, expected = (
        [(call.name, call.result, call.changes) for _, call in trajectory(each).calls() if not call.harness_tool]
        for each in (out, tmp_path / "react")
    )
    assert made == expected and valuegym.replay(out).differences == []
