"""Others' real programs, against the scripted model. See `sealed` for how to opt in."""

import json

import pytest

from tests.harnesses import (
    PROGRAMS,
    REFUND,
    Actor,
    assert_atif_keeps,
    evidence,
    sealed,
    secrets_in,
    trajectory,
    write_skill,
)
from tests.scripted import example
from tests.support import episodes
from valuegym.environments.options import Selection
from valuegym.environments.suites.loading import load_cases
from valuegym.harness.agent import PROGRAMS as ADAPTERS

each_program = pytest.mark.parametrize("harness", ["openai-agents", *PROGRAMS])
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
