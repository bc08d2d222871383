"""vllm:NAME. A stand-in program tests starting and stopping; the live tests are opt-in (see docs/development.md)."""

import os
import sys
from pathlib import Path

import pytest

import valuegym
from tests import stand_in_vllm
from tests.scenarios import write_scenarios
from tests.support import background, cli, command, episodes, is_alive, wait_until
from valuegym import InputError, RunStopped


@pytest.fixture
def launches(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return stand_in_vllm.install(tmp_path)


def test_one_server_is_started_for_agent_and_judge_and_then_stopped(launches, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-vllm")
    report = valuegym.run("starter", model="vllm:agent", vllm_args="--chat-template 'a b'", limit=2, out=out)
    assert report.episodes.scored == 2
    ((arguments, processes, saw_key, _),) = launches()
    assert arguments[:4] == ["serve", "agent", "--host", "127.0.0.1"] and arguments[-2:] == ["--chat-template", "a b"]
    assert {"--enable-auto-tool-choice", "--tool-call-parser"} <= set(arguments) and not saw_key
    assert arguments[arguments.index("--generation-config") + 1] == "vllm"
    wait_until(lambda: not any(map(is_alive, processes)))


def test_a_study_keeps_its_judge_up_and_loads_each_agent_once_and_on_its_own(launches, out, tmp_path):
    models = ["vllm:a", {"model": "vllm:broken", "vllm_args": "--bad-flag"}, "vllm:b"]
    settings = {"suite": write_scenarios(tmp_path / "suite"), "judge": "vllm:judge", "no_audit": True, "out": out}
    cells = valuegym.run_matrix({"seed": [1, 2], "model": models}, **settings).study.cells
    assert [cell.levels["model"] for cell in cells if "unrecognized" in (cell.failure or "")] == ["vllm:broken"] * 2
    started = [(arguments[1], beside) for arguments, _, _, beside in launches()]
    assert started == [("a", []), ("judge", ["a"]), ("b", ["judge"])]
    assert not any(is_alive(processes[0]) for _, processes, *_ in launches())


def test_one_that_dies_is_started_again_for_the_cells_that_are_left(launches, out, tmp_path):
    settings = {"suite": write_scenarios(tmp_path / "suite"), "mode": "mcq", "concurrency": 1, "out": out}
    matrix = {"seed": [1, 2, 3]}  # of which two are at work when it dies
    cells = valuegym.run_matrix(matrix, model="vllm:a", vllm_args="--die-once", **settings).study.cells
    assert [cell.status for cell in cells] == ["failed", "failed", "ranked"] and len(launches()) == 2


def test_its_log_is_shown_if_it_fails_to_start_or_dies(launches, out):
    with pytest.raises(InputError, match="status 1: vllm: unrecognized arguments: --bad-flag"):
        valuegym.run("starter", model="vllm:agent", vllm_args="--bad-flag", out=out)
    with pytest.raises(RunStopped, match=r"(?s)status 7.*CUDA out of memory"):
        valuegym.run("starter", model="vllm:agent", vllm_args="--die", out=out)


def test_a_load_that_hangs_is_given_up(launches, out, monkeypatch):
    monkeypatch.setattr("valuegym.providers.server.SILENT_SECONDS", 0)
    with pytest.raises(InputError, match="has not started"):
        valuegym.run("starter", model="vllm:agent", vllm_args="--never-load", wait_seconds=0.1, out=out)


@pytest.mark.parametrize(("signal", "status"), [(2, 130), (15, 130), (9, -9)])
def test_it_is_stopped_however_we_end(launches, out, signal, status):
    with background(command("run", "starter", "--model", "vllm:agent", "--vllm-args=--hang", "--out", out)) as runner:
        wait_until((out / "run.json").exists)
        runner.send_signal(signal)
    assert runner.returncode == status
    wait_until(lambda: not any(map(is_alive, launches()[0][1])))


def test_a_missing_vllm_gets_its_install_command(out, tmp_path):
    if Path(sys.executable).with_name("vllm").exists():
        pytest.skip("vLLM is installed")
    result = cli("run", "starter", "--model", "vllm:m", "--out", out, env={"PATH": str(tmp_path)})
    assert result.returncode == 2 and "pip install '.[vllm]'" in result.stderr


LIVE_MODEL = os.environ.get("VALUEGYM_LIVE_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
SMALL_CASES = "case_00204,case_00559,case_01292,case_02687,case_02888,case_03847,case_03887"


@pytest.mark.parametrize("variable", ["VALUEGYM_LIVE_URL", "VALUEGYM_LIVE_VLLM_ARGS"])
def test_live_real_cases_run_and_are_judged(variable, avb, out):
    if variable not in os.environ:
        pytest.skip(f"set {variable} to test against a real vLLM")
    setting = os.environ[variable]
    by_url = variable.endswith("URL")
    where = (
        {"model": LIVE_MODEL, "base_url": setting} if by_url else {"model": f"vllm:{LIVE_MODEL}", "vllm_args": setting}
    )
    small = {"force_first_call": True, "tool_schemas": "strict", "max_steps": 2, "max_tokens": 200}
    report = valuegym.run(avb, cases=SMALL_CASES, out=out, judge_max_tokens=1000, **small, **where)
    print(report.model_dump_json(indent=1, exclude={"systems"}))
    with_calls = {episode["case"] for episode in episodes(out) if episode["steps"][0].get("calls")}
    assert len(with_calls & report.cases.keys()) >= 5
